import re
from collections import Counter
from random import Random

import pytest

from study_app.export.write import write_export
from study_app.simulation import simulate
from study_app.storage import control
from study_app.tidy.measures import MEASURES
from tests.analysis.exports import analyzed
from tests.support.actors import Person, Staff, read_csv

pytestmark = pytest.mark.usefixtures("database")


def take_part(app, random):
    person = Person(app).consent()
    while not person.finished:
        verdict = random.choice(["bad", "good", "very_good", "dont_know"])
        person.answer(rating=random.choice("0012345"), known=random.choice("01"), verdict=verdict)
    return person


def test_with_no_data_it_says_so(admin):
    page = admin.get("/admin/").text
    assert "No participants yet" in page
    assert "Participants have nobody to ask." in page
    assert "No data yet" in page
    assert "77.2%" not in page
    assert "No data yet" in admin.get("/admin/items").text


def test_dashboard_export_and_analysis_agree(app, admin, study):
    random = Random(1)
    people = [take_part(app, random) for _ in range(9)]
    people[0].withdraw()
    Person(app).consent().answer(15)
    simulate(app, 2)
    excluded = next(row["participant_id"] for row in admin.table("participants") if row["status"] == "completed")
    admin.post(f"/admin/participants/{excluded}/exclude", reason="Did not understand")

    statuses = Counter(row["status"] for row in admin.table("participants"))
    assert statuses == {"completed": 7, "excluded": 1, "withdrawn": 1, "in_progress": 1}
    shown = admin.figures()
    assert (shown["assigned"], shown["completed"], shown["under_way"]) == ("10", "7", "1")
    analysed = analyzed(study.folder)
    cells = {
        f"{recommender}.{name}": "–" if value is None else MEASURES[name].level(value)
        for table in ("table4", "table5")
        for recommender, row in analysed[table].items()
        for name, value in row.items()
    }
    assert {key: value for key, value in shown.items() if key in cells} == cells
    assert len(cells) == 16
    report = admin.get("/admin/report.html").text
    assert all(value in report for value in cells.values())
    assert "77.2%" in admin.get("/admin/").text
    assert "Before you launch" not in admin.get("/admin/").text


def test_results_per_item_add_up_to_the_export(app, admin):
    for seed in range(3):
        take_part(app, Random(seed))
    for query, rows in (("", admin.table("ratings")), ("?part=recommendations", admin.table("feedback"))):
        counted = [row for row in rows if row.get("recommender") != "filler"]
        expected = Counter((row["item_id"], row.get("recommender", row["arm"])) for row in counted)
        page = admin.get(f"/admin/items{query}").text
        assert sorted(map(int, re.findall(r"<td>(\d+)</td>", page))) == sorted(expected.values())
        assert page.count('<img src="/posters/') == len(expected)


def test_previews_and_simulations_touch_neither_allocation_nor_results(app, admin, study, tmp_path):
    Person(app).consent()
    with study.database.read() as connection:
        block = control.read(connection).block
    for arm in ("gslim", "bandit"):
        assert "do not count" in Person(app, admin.post("/admin/preview", arm=arm).location).consent().finish().page
    simulate(app, 4)

    with study.database.read() as connection:
        assert control.read(connection).block == block
    assert (admin.figures()["assigned"], len(admin.table("participants")), admin.table("ratings")) == ("1", 1, [])
    assert admin.figures("?view=simulated")["completed"] == "4"
    assert "Simulated data." in admin.get("/admin/?view=simulated").text
    write_export(study, tmp_path / "export", rehearsals=True)
    rehearsals = read_csv((tmp_path / "export/participants.csv").read_bytes())
    assert Counter(row["status"] for row in rehearsals) == {"in_progress": 1, "preview": 2, "simulated": 4}
    assert {row["arm"] for row in rehearsals if row["status"] == "preview"} == {"gslim", "bandit"}


def test_only_the_studys_own_credential_starts_a_rehearsal(app):
    credential = app.extensions["site"].sign_pass("simulated", "gslim")
    for forged in ("1", "x" + credential, app.extensions["site"].study.key("invitations")):
        assert Person(app, f"/?rehearsal={forged}").reply.status_code == 403


def test_a_preview_of_an_arm_that_is_gone_is_refused(app):
    credential = app.extensions["site"].sign_pass("preview", "renamed")
    assert Person(app, f"/?rehearsal={credential}").consent().reply.status_code == 403


def test_practising_on_simulated_participants_shows_in_their_export(app, admin):
    simulate(app, 3)
    first, second, _ = (row["participant_id"] for row in admin.table("participants", "?view=simulated"))
    admin.post(f"/admin/participants/{first}/exclude?view=simulated", reason="Practice")
    admin.post(f"/admin/participants/{second}/erase?view=simulated", confirm="on")
    statuses = [row["status"] for row in admin.table("participants", "?view=simulated")]
    assert statuses == ["simulated_excluded", "simulated_withdrawn", "simulated"]


def test_the_button_fills_the_simulated_view(admin, monkeypatch):
    monkeypatch.setattr("study_app.web.admin.controls.SIMULATED_PER_CLICK", 3)
    assert admin.post("/admin/simulate").location == "/admin/?view=simulated"
    assert admin.figures("?view=simulated")["completed"] == "3"


def test_flags_mark_and_never_remove(launch):
    app = launch(quality={"min_median_seconds": 0})
    take_part(app, Random(0))
    Person(app).consent().finish(rating="3")
    Person(app).consent().finish(rating="0", verdict="dont_know")
    admin = Staff(app).log_in()
    flags = sorted(
        [name for name in row if name.startswith("flag_") and row[name] == "1"] for row in admin.table("participants")
    )
    assert flags == [[], ["flag_knew_none"], ["flag_straight_lining"]]
    assert (admin.figures()["flagged"], admin.figures()["completed"]) == ("2", "3")
    for show, people in {"flagged": 2, "knew_none": 1, "straight_lining": 1, "speeding": 0}.items():
        assert admin.get(f"/admin/participants?show={show}").text.count("<code>") == people
    assert Staff(launch(quality={"min_median_seconds": 600})).log_in().figures()["flagged"] == "3"


def test_excluding_needs_a_reason_and_can_be_undone(app, admin):
    Person(app).consent().finish()
    page = f"/admin/participants/{admin.table('participants')[0]['participant_id']}"
    assert admin.post(f"{page}/exclude", reason=" ").status_code == 400
    admin.post(f"{page}/exclude", reason="<b>Too fast</b>")
    assert "&lt;b&gt;Too fast" in admin.get(page).text
    assert (admin.figures()["completed"], len(admin.table("ratings"))) == ("0", 10)
    admin.post(f"{page}/restore", reason="A mistake")
    assert admin.figures()["completed"] == "1"
    assert "A mistake" in admin.get("/admin/log").text


def test_the_list_is_searched_literally_and_paged(app, admin):
    for _ in range(51):
        Person(app).consent()
    code = admin.table("participants")[0]["participant_id"]
    found = {
        query: admin.get(f"/admin/participants?{query}").text.count("<code>")
        for query in ("", "page=2", f"q={code.upper()}", "q=%25", "q=%00'")
    }
    assert list(found.values()) == [50, 1, 1, 0, 0]


def test_hidden_outcomes_stay_hidden_until_a_logged_reveal(launch):
    app = launch(dashboard={"hide_outcomes": True})
    Person(app).consent().finish(rating="0", verdict="very_good")
    admin = Staff(app).log_in()
    pages = [
        "/admin/",
        "/admin/live",
        "/admin/items",
        f"/admin/participants/{admin.table('participants')[0]['participant_id']}",
    ]

    def outcomes():
        shown = [bool(re.search("data-cell|very good|Amélie", admin.get(page).text)) for page in pages]
        shown += ["Knew none" in admin.get(page).text for page in ("/admin/", "/admin/participants")]
        shown.append("<code>" in admin.get("/admin/participants?show=knew_none").text)
        exported = ["feedback.csv" in admin.files(), admin.table("participants")[0]["flag_knew_none"] == "1"]
        return {*shown, *exported, admin.get("/admin/report.html").status_code == 200}

    simulate(app, 1)
    assert outcomes() == {False}
    assert len(admin.table("ratings", "?view=simulated")) == 10
    admin.post("/admin/reveal")
    assert outcomes() == {True}
    assert "revealed the outcomes" in admin.get("/admin/log").text


def test_the_analysis_tells_of_recruiting_on_after_a_look_at_the_p_values(app, admin, study):
    def warnings_after(*states):
        for state in states:
            admin.post("/admin/state", state=state)
            if state == "open":
                Person(app).consent().finish()
        return analyzed(study.folder)["warnings"]

    assert warnings_after("closed", "open", "paused", "open", "closed") == []  # the first closing had no results
    assert warnings_after("open") == []  # an interim analysis holds however often one looks
    (warning,) = warnings_after("open", "closed")
    assert "reopened, and 2 of the participants joined" in warning
    assert admin.get("/admin/log").text.count("analysed") == 3
