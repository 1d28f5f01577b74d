"""Exports to analyse. All their answers are invented."""

import json

import numpy as np
from click.testing import CliRunner

from benchmarks.simulated_studies import BANDIT, GSLIM, draw_group, draw_scores, rows, write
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
            "before": [
                {"id": "often", "kind": "choice", "text": "How often?", "options": ["Weekly", "Monthly", "Never"]}
            ],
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


FORMAT_ARMS = {
    "stars": {"method": "gslim", "recommender": ["regression", "ease"]},
    "wall": {"method": "gslim-plus", "format": "grid", "questions": 2, "grid_size": 4},
    "duel": {"method": "gslim", "format": "pair", "questions": 8, "until_known": 3},
    "type": {"method": "pop", "format": "search"},
}
STATEMENTS = ["It was hard work.", "It was quick.", "It tired me."]


def of_formats(size=20, seed=0, **analysis):
    """Return the rows and the manifest of a study of four formats with every kind of outcome.

    Later arms score higher on effort and take longer. In each arm two people dropped out, and one was excluded.
    """
    rng, tables = np.random.default_rng(seed), simulated(dict.fromkeys(FORMAT_ARMS, size), seed)
    tables |= {"choices": [], "survey": [], "comparisons": [], "demographics": []}
    tables["ratings"] = [row for row in tables["ratings"] if row["arm"] == "stars"]
    for row in tables["ratings"]:
        row |= {"title": f"Book {row['item_id']}", "seconds": round(rng.lognormal(1.5, 0.6), 3)}
    for row in [row for row in tables["feedback"] if row["recommender"] == "stars"]:
        verdict = str(rng.choice(["bad", "good", "very_good"]))
        other = {"item_id": row["item_id"] + 100, "position": row["position"] + 10, "verdict": verdict}
        tables["feedback"].append(row | other | {"recommender": "stars/ease"})
    for row in tables["feedback"]:
        row |= {"popularity": round(rng.normal(4, 1), 3), "diversity": round(rng.beta(14, 6), 3), "fallback": 0}
    for number, person in enumerate(tables["participants"]):
        who, shift = dict(person), list(FORMAT_ARMS).index(person["arm"]) / 2 - 1.5
        del who["status"]
        scores = {name: values[0] for name, values in draw_scores(rng, (1,), shift).items()}
        status = {0: "in_progress", 1: "in_progress", 2: "excluded"}.get(number % size, "completed")
        person |= {"status": status, "finished": int(status != "in_progress"), "under_way": 0, "seconds": 300}
        person |= {"question_pages": "", "question_seconds": "", "flag_second_browser": int(number % size == 3)}
        tables["choices"] += _choices(rng, person, who, round(scores["seconds"], 3))
        tables["survey"] += _own_answers(rng, who, scores)
        lists = [who["arm"], "gain", *(["stars/ease"] if who["arm"] == "stars" else [])]
        choice = rng.integers(len(lists) + 1)
        for place, name in enumerate(lists):
            asked = {"question_id": "variety", "slot": place + 1, "recommender": name, "chosen": int(place == choice)}
            tables["comparisons"].append(who | asked)
        for name, value in {"Age": rng.integers(18, 70), "Sex": rng.choice(["Female", "Male"])}.items():
            tables["demographics"].append(who | {"name": name, "value": str(value)})
    return tables, _manifest_of_formats({"outcome": "effort", "better": "lower"} | analysis)


def _choices(rng, person, who, seconds):
    """The first searchers name nothing, which leaves no row."""
    arm = who["arm"]
    if arm == "wall":
        pages = [(range(4 * page, 4 * page + 4), rng.random(4) < 0.3, "") for page in range(2)]
    elif arm == "duel":
        answers = rng.choice(["", "equal", "neither"], rng.integers(3, 9), p=[0.6, 0.1, 0.3])
        pages = [((2 * page, 2 * page + 1), (not answer, False), answer) for page, answer in enumerate(answers)]
    elif arm == "type":
        named = rng.choice(50, rng.integers(4), replace=False)
        pages = [(named, [True] * len(named), "")]
    else:
        return []
    each = round(seconds / len(pages), 3)
    person |= {"question_pages": len(pages), "question_seconds": round(each * len(pages), 3)}
    return [
        who
        | {"position": position, "format": FORMAT_ARMS[arm]["format"], "slot": slot, "item_id": item}
        | {"title": f"Book {item}", "chosen": int(chosen), "answer": answer, "seconds": each}
        for position, (items, picks, answer) in enumerate(pages, 1)
        for slot, (item, chosen) in enumerate(zip(items, picks, strict=True), 1)
    ]


def _own_answers(rng, who, scores):
    points = np.clip(np.rint(scores["effort"] + rng.normal(0, 0.6, 3)), 1, 5).astype(int)
    points[1] = 6 - points[1]
    answers = [("between", f"effort_{number}", "scale", point) for number, point in enumerate(points, 1)]
    answers += [("before", "hours", "number", int(scores["hours"])), ("after", "liking", "likert", rng.integers(2, 6))]
    return [
        who | {"stage": stage, "question_id": name, "kind": kind, "answer": value, "value": value}
        for stage, name, kind, value in answers
    ]


def _manifest_of_formats(analysis):
    described = manifest(FORMAT_ARMS, title="Four ways to ask", **analysis) | {"format": 2, "test_records": 2}
    described["arms"] = list(FORMAT_ARMS)
    described["settings"]["study"] |= {"item": "book", "items": "books"}
    described["settings"] |= {
        "arms": FORMAT_ARMS,
        "before": [
            {"id": "hours", "kind": "number", "text": "How many hours a week do you read?", "min": 0, "max": 99}
        ],
        "after": [{"id": "liking", "kind": "likert", "text": "I liked the recommendations."}],
        "scales": [{"id": "effort", "when": "between", "statements": STATEMENTS, "reversed": [2]}],
        "comparison": [{"id": "variety", "text": "Which list has more variety?"}],
    }
    for number, (name, arm) in enumerate(FORMAT_ARMS.items()):
        readers = arm.get("recommender", ["ease"])
        score = {"ndcg": 0.1 + number / 50, "ndcg_low": 0.09 + number / 50, "ndcg_high": 0.11 + number / 50}
        trained = {"method": arm["method"], "recommenders": readers, "offline": dict.fromkeys(readers, score)}
        described["bundle"]["arms"][name] = trained | {"expected_known": 0.3, "parameters": {"lf": 64}}
    return described
