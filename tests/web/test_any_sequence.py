"""People and admins act at random, and a plain model of each person says what the study must then hold."""

from collections import Counter
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from study_app.simulation import hidden_fields
from study_app.storage import control, enrolment, tables
from tests.support.actors import Staff, read_csv
from tests.web.visitors import GENERIC, Visitor, let_pass, payments

QUESTIONS, PAGES = 10, 20
people = st.sampled_from(["anna", "ben", "cleo", "dev", "eve", "finn"])
devices = st.integers(0, 2)


@dataclass
class Record:
    code: str
    browsers: list  # the first is the one that consented
    answers: list = field(default_factory=list)  # each acknowledged item and answer
    forms: list = field(default_factory=list)
    shared: bool = False
    idle: bool = False
    excluded: bool = False
    requested: bool = False
    erased: bool = False

    @property
    def finished(self):
        return len(self.answers) == PAGES

    @property
    def status(self):
        ways_out = {"withdrawn": self.erased, "withdrawal_requested": self.requested, "excluded": self.excluded}
        usual = "completed" if self.finished else "in_progress"
        return next((name for name, applies in ways_out.items() if applies), usual)

    def browser(self, device):
        return self.browsers[device % len(self.browsers)]


class RunningStudy(RuleBasedStateMachine):
    def __init__(self, launch):
        super().__init__()
        self.launch = launch
        self.app = launch(recruitment=GENERIC)
        with self.study.database.write() as connection:
            for table in reversed(tables.metadata.sorted_tables):
                if table not in (tables.study, tables.accounts, tables.consent_texts):
                    connection.execute(table.delete())
            control.change(connection, state="open")
        self.admin, self.state, self.records = Staff(self.app).log_in(), "open", {}

    @property
    def study(self):
        return self.app.extensions["site"].study

    def teardown(self):
        self.study.close()

    def record(self, name):
        """That person's record or, if they have none, somebody else's."""
        return self.records.get(name) or self.records["anna"]

    @initialize()
    def begin(self):
        """With people at several stages, so that even a short sequence meets the hard cases."""
        for name, pages in (("anna", PAGES), ("ben", 4), ("cleo", 0), ("dev", 2)):
            self.open_the_link_on_a_new_device(name, str.lower)
            self.answer(name, device=0, pages=pages, rating=4)
        for name in ("ben", "dev"):
            self.open_the_link_on_a_new_device(name, str.upper)
        self.answer("dev", device=1, pages=1, rating=3)
        self.withdraw("dev", device=0)
        self.moderate("cleo", "exclude")

    @rule(name=people, spelt=st.sampled_from([str.lower, str.upper, "{}.".format]))
    def open_the_link_on_a_new_device(self, name, spelt):
        browser, record = Visitor(self.app, f"/?id={spelt(name)}"), self.records.get(name)
        assert ('name="consent"' in browser.page) == (not record and self.state == "open")
        if record and record.erased:
            assert "Your answers are erased" in browser.page
        elif record and browser.carry_on().reply.status_code != 429:
            record.browsers.append(browser)
        elif not record and self.state == "open":
            form = browser.reply
            link = browser.consent().link
            browser.reply = form
            assert browser.consent().link == link  # a double tap
            with self.study.database.read() as connection:
                self.records[name] = Record(enrolment.with_recruitment_id(connection, name).code, [browser])

    @rule(name=people, device=devices)
    def go_back_to_the_first_page(self, name, device):
        browser = self.record(name).browser(device)
        link = browser.link
        assert browser.open("/").carry_on().link == link

    @rule(name=people, device=devices, pages=st.sampled_from([PAGES, 1, 4]), rating=st.integers(0, 5))
    def answer(self, name, device, pages, rating):
        record = self.record(name)
        browser = record.browser(device).reload()
        can_answer = not (record.erased or record.finished or (record.idle and self.state == "closed"))
        assert bool(browser.item) == can_answer
        for _ in range(min(pages, PAGES - len(record.answers)) if can_answer else 0):
            verdict = "good" if rating % 2 else "bad"
            record.forms.append(hidden_fields(browser.page))
            record.answers.append((browser.item, str(rating) if len(record.answers) < QUESTIONS else verdict))
            browser.answer(rating=str(rating), verdict=verdict)
            record.idle, record.shared = False, record.shared or browser is not record.browsers[0]

    @rule(name=people, device=devices, page=st.integers(0, PAGES))
    def replay_an_old_form_with_another_answer(self, name, device, page):
        record = self.record(name)
        if record.forms:
            form = record.forms[page % len(record.forms)] | {"rating": "2", "known": "0", "verdict": "very_good"}
            assert record.browser(device).send(**form).reply.status_code == 200

    @rule(name=people, device=devices)
    def withdraw(self, name, device):
        record = self.record(name)
        if record.browser(device).withdraw() is record.browsers[0] and not record.shared:
            record.erased = True
        else:
            record.requested = True

    @rule(name=people, action=st.sampled_from(["exclude", "restore"]))
    def moderate(self, name, action):
        record = self.record(name)
        self.admin.post(f"/admin/participants/{record.code}/{action}", reason="a reason")
        record.excluded = action == "exclude"

    @rule()
    def confirm_the_erasure_requests(self):
        for record in self.records.values():
            if record.requested:
                self.admin.post(f"/admin/participants/{record.code}/erase", confirm="on")
                record.erased = True

    @rule(state=st.sampled_from(["open", "paused", "closed"]))
    def set_the_state(self, state):
        self.admin.post("/admin/state", state=state, confirm="on")
        self.state = state

    @rule()
    def wait_for_an_hour(self):
        let_pass(self.app, minutes=60)
        for record in self.records.values():
            record.idle = True

    @rule()
    def restart(self):
        self.study.close()
        self.app = self.launch(recruitment=GENERIC)
        for actor in (self.admin, *(browser for record in self.records.values() for browser in record.browsers)):
            actor.client.application = self.app

    @invariant()
    def export_dashboard_and_payment_file_match_the_model(self):
        files, records = self.admin.files(), self.records.values()
        listed, ratings, feedback = (read_csv(files[f"{name}.csv"]) for name in ("participants", "ratings", "feedback"))
        assert sorted((row["participant_id"], row["status"]) for row in listed) == sorted(
            (record.code, record.status) for record in records
        )
        assert {row["participant_id"] for row in listed if row["flag_second_browser"] == "1"} == {
            record.code for record in records if record.shared and not record.erased
        }

        stored = {
            (row["participant_id"], row["item_id"], row.get("verdict") or row["rating"]) for row in ratings + feedback
        }
        kept = [record for record in records if not record.erased and not record.requested]
        assert stored == {(record.code, *answer) for record in kept for answer in record.answers}

        counts, figures = Counter(record.status for record in records), self.admin.figures()
        tiles = {
            "completed": counts["completed"],
            "under_way": sum(record.status == "in_progress" and not record.idle for record in records),
            "excluded": sum(record.status == "excluded" and record.finished for record in records),
        }
        tiles |= {"assigned": len(records), "dropped": len(records) - sum(tiles.values())}
        assert {name: int(figures[name]) for name in tiles} == tiles

        owed = {
            name: (record.status, str(int(record.finished)))
            for name, record in self.records.items()
            if record.finished or not (record.idle or record.erased)
        }
        paid = [(row["recruitment_id"].lower(), (row["status"], row["finished"])) for row in payments(self.admin)]
        assert sorted(paid) == sorted(owed.items())


def test_each_person_has_one_record_no_answer_is_lost_and_all_views_agree(database, launch):
    machine = seed(1)(lambda: RunningStudy(launch))
    quick = settings(
        max_examples=6,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=quick)
