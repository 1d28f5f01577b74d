"""Studies that differ from the paper's."""

import json
import re

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from click.testing import CliRunner
from markupsafe import escape

from study_app.cli import main
from study_app.simulation import simulate
from study_app.study.preparing import prepare
from tests.conftest import ARMS
from tests.support.actors import Person, Staff, attribute
from trainer.items import Credit

SURVEY = {
    "before": [{"id": "age", "kind": "choice", "text": "Your age?", "options": ["<30", "30+"], "required": True}],
    "after": [{"id": "fun", "kind": "likert", "text": "It was fun."}, {"id": "note", "kind": "text", "text": "Notes?"}],
}


def test_instructions_survey_and_debriefing(database, launch):
    app = launch(texts={"instructions": "Be *honest*.", "debriefing": "There were two groups."}, **SURVEY)
    person = Person(app).consent()
    assert "Be <em>honest</em>." in person.page
    assert "&lt;30" in person.send().page
    assert person.send().reply.status_code == person.send(answer="3").reply.status_code == 400
    person.send(answer="2").answer(20).send(answer="5")
    assert "shorten your answer" in person.send(answer="x" * 2001).page
    assert "x" * 2001 in person.page
    assert "There were two groups." in person.send(answer=" Très\r\nbien\0 ").page
    Person(app).consent().answer(22).send().send()

    answers = [(row["question_id"], row["answer"], row["value"]) for row in Staff(app).log_in().table("survey")]
    assert answers[:3] == [("age", "30+", ""), ("fun", "Strongly agree", "5"), ("note", "Très\nbien", "")]
    assert answers[4:] == [("fun", "", ""), ("note", "", "")]


def test_attention_checks_reach_neither_the_arm_nor_the_tables(database, launch):
    app = launch(protocol={"attention_checks": 2})
    for fails in (False, True) * 3:
        person = Person(app).consent()
        while not person.finished:
            instructed = attribute(person.page, "data-instructed")
            person.answer(rating="4" if not instructed else "0" if fails else instructed)
    admin = Staff(app).log_in()

    flags = sorted((row["failed_checks"], row["flag_failed_checks"]) for row in admin.table("participants"))
    assert flags == [("0", "0")] * 3 + [("2", "1")] * 3
    assert [row["rating"] for row in admin.table("ratings")] == ["4"] * 60
    assert len({(row["rank"], row["item_id"]) for row in admin.table("feedback") if row["recommender"] == "gslim"}) == 5


def test_the_preset_is_marked_unvalidated_and_can_be_rehearsed(launch):
    app = launch(protocol={"survey_preset": True, "attention_checks": 1})
    simulate(app, 1)
    rows = Staff(app).log_in().table("survey", "?view=simulated")
    assert [row["question_id"].split("_")[0] for row in rows] == ["unvalidated", "check", *["unvalidated"] * 4]
    assert rows[1]["value"] == "1"


def test_three_arms_of_books_run_through_to_the_report(open_study, launch):
    sections = {
        "study": {"title": "Reading study", "item": "book", "items": "books"},
        "protocol": {"questions": 3, "recommendations": 2},
        "arms": ARMS | {"adventurous": ARMS["gslim"] | {"method": "gslim", "novelty": 0.5, "weight": 2}},
    }
    prepare(study := open_study(**sections))
    app = launch(**sections)
    person = Person(app)
    assert "3 books" in person.page
    assert "rate this book" in person.consent().page
    for _ in range(7):
        assert not re.search("film|poster of", person.page, re.IGNORECASE)
        person.answer()
    assert person.finished
    for _ in range(11):
        Person(app).consent().finish()

    analysed = json.loads(CliRunner().invoke(main, ["analyze", str(study.folder), "--json"]).stdout)
    assert set(analysed["table5"]) == {"gslim", "bandit", "adventurous", "gain"}
    admin = Staff(app).log_in()
    assert admin.figures()["adventurous.known"] == "100.0%"
    assert "adventurous" in admin.get("/admin/report.html").text


def test_titles_are_kept_from_the_browsers_translation_and_credits_are_translated(launch, folder):
    (messages := folder / "translations/fr/LC_MESSAGES").mkdir(parents=True)
    credit = Credit("Pictures from the archive.")
    catalog = Catalog(locale="fr")
    catalog.add(credit.text, "Images des archives.")
    with (messages / "messages.mo").open("wb") as file:
        write_mo(file, catalog)
    app = launch(study={"language": "fr"})
    app.jinja_env.globals["credits"] = [credit]

    person = Person(app).consent()
    assert "Images des archives." in person.page
    title = app.extensions["site"].study.path.item(person.item).title
    assert f'<span translate="no">{escape(title)}</span>' in person.page
