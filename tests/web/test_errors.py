"""Error pages give the true cause, and lead nobody into the consent form."""

import errno
import re
import sqlite3

import pytest
from flask import render_template
from sqlalchemy import text

from study_app.storage import engines
from tests.support.actors import Person


def links(reply):
    return set(re.findall(r'<a [^>]*href="(/[^"]*)"', reply.text))


def cause(reply):
    return re.search(r"<p data-cause>\s*(.*?)\s*</p>", reply.text, re.DOTALL)[1]


@pytest.mark.parametrize("path", ["/s/no-such-token", "/s/", "/nothing", "/admn/"])
def test_a_wrong_address_offers_no_way_into_a_new_record(app, path):
    reply = app.test_client().get(path)
    assert (reply.status_code, links(reply)) == (404, set())


@pytest.mark.parametrize("path", ["/admin/partcipants", "/Admin", "/administrator"])
def test_staff_are_led_back_to_the_dashboard(admin, path):
    assert links(admin.get(path)) == {"/admin/"}


def test_a_refused_answer_leads_back_to_the_same_record(app):
    person = Person(app).consent()
    reply = person.send(answer="x" * 70_000).reply
    assert (reply.status_code, links(reply)) == (413, {person.link})


@pytest.mark.parametrize("mistake", ["template", "sql", "file"])
def test_a_mistake_in_the_program_is_a_500_with_its_traceback(database, app, study, caplog, mistake):
    @app.get("/broken/<secret>")
    def broken(secret):
        if mistake == "template":
            render_template("missing.html")
        if mistake == "file":
            (study.folder / "missing").read_text()
        with study.database.read() as connection:
            connection.execute(text("SELECT missing FROM study"))

    reply = app.test_client().get("/broken/personal")
    assert (reply.status_code, links(reply)) == (500, set())
    assert "made a mistake" in cause(reply)
    assert all(part in caplog.text for part in ("Traceback", "in broken", "missing"))
    assert "personal" not in caplog.text


def test_an_outage_names_its_cause_and_keeps_every_field(launch, folder, monkeypatch):
    monkeypatch.setattr(engines, "PATIENCE_SECONDS", 0.01)
    person = Person(launch()).consent()
    other = sqlite3.connect(folder / "study.db")
    other.execute("BEGIN IMMEDIATE")
    reply = person.send(rating="4", picked=["7", "8"]).reply
    other.close()
    assert (reply.status_code, "database does not answer" in cause(reply)) == (503, True)
    assert re.findall(r'name="picked" value="(\d)"', reply.text) == ["7", "8"]


def test_a_full_disk_is_not_healthy(app, monkeypatch):
    def no_room(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert app.test_client().get("/healthz").json == {"ready": True}
    monkeypatch.setattr("study_app.study.folder.TemporaryFile", no_room)
    assert "disk is full" in app.test_client().get("/healthz").json["reason"]


def test_a_proxy_that_was_not_declared_is_named_with_its_cure(app, caplog):
    for _ in range(2):
        reply = app.test_client().get("/healthz", headers={"X-Forwarded-Prefix": "/study"})
        assert (reply.status_code, "behind_proxy = true" in reply.json["reason"]) == (503, True)
    assert caplog.text.count("behind_proxy = true") == 1
