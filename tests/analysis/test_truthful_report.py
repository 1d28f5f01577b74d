"""What the report says of how the study went."""

import html
import re

import pytest

from study_app.settings.survey import AGREEMENT, PRESET_BEFORE
from tests.analysis.exports import analyzed, manifest, of_formats, run, save, simulated, with_extras


@pytest.fixture
def told(tmp_path, monkeypatch):
    """Return the words of an export's report. Its figures are not drawn."""
    monkeypatch.setattr("study_app.analysis.report.document.pictures", lambda *_: {})

    def words(tables, described, *options):
        page = tmp_path / "report.html"
        result = run("analyze", save(tmp_path / "export", tables, described), "--out", page, *options)
        assert result.exit_code == 0, result.stderr
        return " ".join(
            html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page.read_text("utf-8"), flags=re.S)).split()
        )

    return words


def with_unfinished(under_way, idle):
    tables = simulated()
    for number, person in enumerate(tables["participants"]):
        person |= {"under_way": int(number < under_way), "finished": int(number >= under_way + idle)}
        person["status"] = "completed" if person["finished"] else "in_progress"
    return tables


def test_a_closed_study_is_not_final_while_people_can_still_finish(tmp_path, told):
    found = analyzed(save(tmp_path, with_unfinished(5, 1), manifest()))
    assert (found["interim"], found["under_way"], found["dropout_p"], found["contrasts"][0]["p"]) == (
        True,
        5,
        None,
        None,
    )
    assert (found["flow"]["gslim"]["dropped_out"], found["cells"]["gslim"]["finished"]["value"]) == (1, 18 / 19)
    text = told(with_unfinished(5, 1), manifest())
    assert "closed, but 5 participants are under way" in text and "5 were still under way, 1 did not finish" in text
    assert "although 1 participant is under way" in told(with_unfinished(1, 0), manifest(), "--final")
    excluded = with_unfinished(1, 0)
    excluded["participants"][0]["status"] = "excluded"
    assert "closed, but 1 participant is under way" in told(excluded, manifest())
    assert not analyzed(save(tmp_path, with_unfinished(0, 6), manifest()))["interim"]


def test_excluding_a_drop_out_does_not_undo_the_dropping_out(tmp_path):
    tables = with_unfinished(0, 2)
    before = analyzed(save(tmp_path, tables, manifest()))
    for person in tables["participants"][1:3]:
        person["status"] = "excluded"
    after = analyzed(save(tmp_path, tables))
    assert (after["dropout_p"], after["cells"]["gslim"]["finished"]) == (
        before["dropout_p"],
        before["cells"]["gslim"]["finished"],
    )


@pytest.mark.parametrize("described", [True, False])
def test_every_point_is_listed_and_intervals_stay_on_the_scale(tmp_path, described):
    tables, design = simulated({"gslim": 5, "bandit": 5}), manifest()
    design["settings"]["protocol"]["survey_preset"] = True
    frequencies, tables["survey"] = PRESET_BEFORE[0].options, []
    for person, point in zip(tables["participants"], [5, 5, 5, 5, 4] * 2, strict=True):
        who = {key: person[key] for key in ("participant_id", "arm")}
        for stage, name, kind, answer, value in (
            ("before", "unvalidated_frequency", "choice", frequencies[point - 3], ""),
            ("after", "unvalidated_taste", "likert", AGREEMENT[point - 1], point),
        ):
            asked = {"stage": stage, "question_id": name, "kind": kind}
            tables["survey"].append(who | asked | {"answer": answer, "value": value})
    found = analyzed(save(tmp_path, tables, design if described else None))
    often, taste = (each["arms"]["gslim"] for each in found["survey"])
    assert list(taste["counts"].items()) == list(zip(AGREEMENT, [0, 0, 0, 1, 4], strict=True))
    assert taste["mean"]["high"] == found["cells"]["gslim"]["unvalidated_taste"]["high"] == 5
    assert tuple(often["counts"]) == (frequencies if described else frequencies[1:3])


def test_a_negative_time_in_an_old_export_counts_as_unknown(tmp_path):
    tables = with_extras(simulated({"gslim": 3, "bandit": 3}))
    for row in tables["ratings"]:
        row["seconds"] = 3
    tables["participants"][0]["seconds"] = tables["ratings"][0]["seconds"] = -3598.8
    found = analyzed(save(tmp_path, tables, manifest()))
    assert found["flow"]["gslim"]["median_minutes"] == 241.625 / 60
    assert [found["cells"]["gslim"]["seconds"][key] for key in ("value", "participants")] == [pytest.approx(30), 2]
    assert "leaves out 1 participant" in found["warnings"][0]


@pytest.mark.parametrize(
    ("hide", "record", "sentence"),
    [
        (True, {"hidden_by_design": True, "revealed_at": "2027-01-01T09:30:12.000Z"}, "them, on 2027-01-01 09:30 UTC"),
        (True, {"hidden_by_design": True, "revealed_at": None}, "had not been revealed"),
        (False, {"hidden_by_design": False, "revealed_at": None}, "did not hide the outcomes"),
        (True, None, "does not say whether or when they were revealed"),
    ],
)
def test_the_methods_say_whether_and_when_outcomes_were_revealed(told, hide, record, sentence):
    described = manifest() | {"outcomes": record}
    described["settings"]["dashboard"] = {"hide_outcomes": hide}
    assert sentence in told(simulated(), described)


def test_a_study_of_books_speaks_of_books(told):
    described = manifest()
    described["settings"]["study"] |= {"item": "book", "items": "books"}
    text = told(simulated(), described)
    assert "Most recommended books" in text and "Book 100" in text
    assert not re.search(r"\b(items?|films?)\b", text, re.IGNORECASE)


def test_second_browsers_withdrawal_requests_and_tests_are_accounted_for(told):
    tables = simulated()
    for person in tables["participants"]:
        person["flag_second_browser"] = 0
    tables["participants"][0]["flag_second_browser"] = 1
    for person, status in zip(tables["participants"][1:], ["withdrawal_requested", "excluded", "test"], strict=False):
        person["status"] = status
    text = told(tables, manifest() | {"test_records": 1})
    assert "Of 44 assigned, 0 did not finish, 1 withdrew and 1 was excluded, which left 42" in text
    for sentence in ("Second browser", "from two browsers", "Without them (41 participants)", "1 test record counts"):
        assert sentence in text


@pytest.mark.parametrize(("platform", "name"), [("sona", "SONA"), ("none", "an open link")])
def test_the_methods_name_the_platform(told, platform, name):
    described = manifest()
    described["settings"]["recruitment"]["platform"] = platform
    assert f"recruited through {name}." in told(simulated(), described)


@pytest.mark.parametrize("state", ["open", "closed"])
@pytest.mark.parametrize(("size", "outcome"), [(3, "effort"), (4, "variety"), (5, "seconds"), (5, "finished")])
def test_the_first_few_participants_give_no_invented_number(told, size, outcome, state):
    tables, described = of_formats(size, outcome=outcome)
    assert not re.search(r"\b(nan|None|inf)\b", told(tables, described | {"state": state}))
