"""Exports to analyse. All their answers are invented."""

import json

import numpy as np
from click.testing import CliRunner

from benchmarks.simulated_studies import BANDIT, GSLIM, draw_group, rows, write
from study_app.cli import main

# People; known questions and their ratings' sum; then (positive, very good, unknown, positive and unknown).
PAPER_ARMS = {"gslim": (57, 196, 719, (220, 103, 73, 32)), "bandit": (46, 224, 894, (121, 32, 118, 33))}
PAPER_CONTROL = (268, 81, 280, 84)


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def analyzed(source, *options):
    result = run("analyze", source, "--json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def simulated(sizes=None, seed=0):
    """Return the rows of an export with only the required columns. The first arm is the better one."""
    rng = np.random.default_rng(seed)
    sizes = sizes or {"gslim": 24, "bandit": 21}
    groups = {arm: draw_group(rng, size, BANDIT if n else GSLIM) for n, (arm, size) in enumerate(sizes.items())}
    return rows(rng, groups)


def save(folder, tables, manifest=None):
    write(folder, tables)
    if manifest:
        (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def manifest(arms=("gslim", "bandit"), state="closed", title="Test study", **analysis):
    trained = {"method": "gslim", "parameters": {"l1": 4096, "lf": 65536}, "tuned": ["lf"]}
    return {
        "format": 1,
        "software": "0.1.0",
        "exported_at": "2027-01-02T05:04:40.123Z",
        "state": state,
        "settings_hash": "5e" * 32,
        "bundle_hash": "b0" * 32,
        "settings": {
            "study": {"title": title, "item": "film", "items": "films"},
            "ratings": {"source": "ml-25m"},
            "protocol": {"questions": 10, "recommendations": 5, "attention_checks": 1, "seed": 0},
            "arms": {arm: {"weight": 1} for arm in arms},
            "recruitment": {"platform": "prolific"},
            "quality": {"min_median_seconds": 2, "max_failed_checks": 0},
            "analysis": analysis,
            "before": [{"id": "often", "options": ["Weekly", "Monthly", "Never"]}],
        },
        "bundle": {"users": 610, "items": 400, "ratings": 30000, "arms": dict.fromkeys(arms, trained)},
    }


def with_extras(tables):
    """Add the optional columns and survey.csv. Every fifth participant is flagged for speeding."""
    tables["survey"] = []
    for number, person in enumerate(tables["participants"]):
        person |= {"seconds": f"{240.125 + number:.3f}", "flag_speeding": int(number % 5 == 0), "flag_knew_none": 0}
        who, point = {key: person[key] for key in ("participant_id", "arm")}, 1 + number % 3
        for stage, name, kind, question, answer, value in (
            ("before", "often", "choice", "How often?", ["Monthly", "Weekly", ""][number % 3], ""),
            ("after", "taste", "likert", "It suited me.", ["No", "'+/-", "Yes"][point - 1], point),
            ("after", "note", "text", "Anything else?", "I am Zoë; call me\nlater" * (number % 2), ""),
            ("check", "check_1", "check", "Choose 2.", 2, int(number % 7 > 0)),
        ):
            asked = {"stage": stage, "question_id": name, "kind": kind, "question": question}
            tables["survey"].append(who | asked | {"answer": answer, "value": value})
    for entry in tables["feedback"]:
        fell_back = entry["recommender"] != "gain" and entry["rank"] == 5
        entry |= {"title": f"Amélie, part {entry['item_id']}", "fallback": int(fell_back)}
    return tables


def paper_counts():
    """Return an export with the only counts that fit the paper's percentages."""
    tables = simulated({arm: people for arm, (people, *_) in PAPER_ARMS.items()})
    for arm, (_, known, total, _) in PAPER_ARMS.items():
        for number, row in enumerate(row for row in tables["ratings"] if row["arm"] == arm):
            row["rating"] = total // known + (number < total % known) if number < known else 0
    for name, counts in {**{arm: each[3] for arm, each in PAPER_ARMS.items()}, "gain": PAPER_CONTROL}.items():
        positive, very_good, unknown, both = counts
        for number, row in enumerate(row for row in tables["feedback"] if row["recommender"] == name):
            negative = "bad" if number % 2 else "dont_know"
            row["verdict"] = "very_good" if number < very_good else "good" if number < positive else negative
            row["known"] = int(not positive - both <= number < positive - both + unknown)
    return tables
