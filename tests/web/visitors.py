"""A browser that keeps cookies, and what the tests of the way in and out share."""

import html
import re

from sqlalchemy import update

from study_app.storage.tables import participants
from tests.conftest import ARMS
from tests.support.actors import Person, read_csv

PROLIFIC = {"platform": "prolific", "completion_code": "DONE1", "no_consent_code": "NO1", "full_code": "FULL1"}
SONA = {"platform": "sona", "completion_url": "https://school.example/credit?survey_code={id}"}
GENERIC = {"platform": "generic"}
SUBMIT = "https://app.prolific.com/submissions/complete?cc="


class Visitor(Person):
    def __init__(self, app, link="/"):
        self.client = app.test_client()
        self.open(link)

    def open(self, link):
        self.reply = self.client.get(link, follow_redirects=True)
        return self

    def click(self, label):
        return self.open(html.unescape(re.search(rf'href="([^"]*)"[^>]*>{label}<', self.page)[1]))

    def carry_on(self):
        """Press Continue on the page that welcomes people back."""
        assert "Welcome back" in self.page
        assert 'name="consent"' not in self.page
        self.link = "/"
        self.link = self.send().reply.request.path
        return self

    @property
    def code(self):
        shown = re.search(r"data-code[^>]*>([^<]*)<", self.page)
        return shown and shown[1]


def prolific_id(number):
    return f"a{number:023x}"


def submission_id(number):
    return f"b{number:023x}"


def prolific_link(number):
    return f"/?PROLIFIC_PID={prolific_id(number)}&STUDY_ID={'c' * 24}&SESSION_ID={submission_id(number)}"


def with_target(target):
    return {name: arm | {"target": target} for name, arm in ARMS.items()}


def let_pass(app, minutes):
    """Move everyone's last activity into the past."""
    with app.extensions["site"].study.database.write() as connection:
        connection.execute(update(participants).values(active_at=participants.c.active_at - 60 * minutes))


def payments(admin):
    return read_csv(admin.get("/admin/payments.csv").data)


def statuses(admin):
    return sorted(row["status"] for row in admin.table("participants"))
