"""Taking in the platform's list of submissions. The lists here are made up, in the layout of Prolific's export."""

import csv
import io

import pytest
from click.testing import CliRunner

from study_app.cli import main
from study_app.simulation import hidden_fields
from study_app.study import submissions
from study_app.study.reconciling import approval_list
from tests.support.actors import Person, Staff, read_csv
from tests.web.visitors import GENERIC, PROLIFIC, Visitor, payments, prolific_id, prolific_link, statuses, submission_id

HEADINGS = ["Submission id", "Participant id", "Status", "Started at", "Time taken", "Completion code", "Age", "Sex"]


def gslim(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def prolific_export(by_number, submission=submission_id, code="DONE1"):
    text = io.StringIO()
    csv.writer(text).writerow(HEADINGS)
    for number, status in by_number.items():
        facts = ["CONSENT_REVOKED"] * 2 if status == "RETURNED" else [20 + number, "Female"]
        row = [submission(number), prolific_id(number), status, "2026-05-04T10:00:00Z", 300, code, *facts]
        csv.writer(text).writerow(row)
    return text.getvalue()


LISTED = {0: "AWAITING REVIEW", 1: "RETURNED", 2: "REJECTED", 3: "AWAITING REVIEW", 5: "APPROVED", 9: "TIMED-OUT"}


@pytest.fixture
def app(launch):
    """0, 1, 2 and 4 have finished, 3 has not, and 5 withdrew after finishing."""
    app = launch(recruitment=PROLIFIC)
    people = [Person(app, prolific_link(number)).consent().answer(2 if number == 3 else 20) for number in range(6)]
    people[5].withdraw()
    return app


@pytest.fixture
def reconcile(folder, tmp_path):
    def run(text, *options, **keywords):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return gslim("reconcile", folder, tmp_path / "list.csv", *options, **keywords)

    return run


def by_number(admin, column):
    return {int(row["recruitment_id"][1:], 16): row[column] for row in payments(admin)}


def test_it_shows_what_it_will_do_and_changes_nothing_unasked(admin, reconcile):
    before = payments(admin)
    shown = reconcile(prolific_export(LISTED)).stdout
    for finding in (
        f"Will leave the results: 2\n  {prolific_id(1)} (returned)\n  {prolific_id(2)} (rejected)\n",
        f"did not finish here: 1\n  {prolific_id(3)} (awaiting review)\n",
        f"Only in the file: 1\n  {prolific_id(9)} (timed out)\n",
        f"Only in the study: 1\n  {prolific_id(4)} (finished)\n",
        "--demographics can keep: Time taken, Age, Sex\n",
        "Nothing was changed",
    ):
        assert finding in shown
    assert payments(admin) == before


def test_returned_and_rejected_submissions_leave_the_results_and_the_approval_list(database, study, admin, reconcile):
    assert approval_list(study).split() == [submission_id(number) for number in (0, 1, 2, 4, 5)]
    assert "Excluded: 2. Restored: 0. Erased: 0" in reconcile(prolific_export(LISTED), input="y\nn\n").stdout
    assert [by_number(admin, "status")[number] for number in range(3)] == ["completed", "excluded", "excluded"]
    assert by_number(admin, "platform_status")[5] == "approved"
    assert admin.get("/admin/approvals.txt").text.split() == [submission_id(0), submission_id(4)]

    assert "Excluded: 0. Restored: 0" in reconcile(prolific_export(LISTED), "--yes").stdout
    assert "Restored: 0" in reconcile(prolific_export(LISTED | {2: "REJCTED"}), "--yes").stdout
    assert submission_id(2) not in approval_list(study)
    assert "payment file" in reconcile(admin.get("/admin/payments.csv").text, "--yes").stderr
    assert "Restored: 1" in reconcile(prolific_export(LISTED | {2: "APPROVED"}), "--yes").stdout
    assert admin.figures()["completed"] == "3"


def test_an_admins_own_decision_stands(admin, reconcile):
    reconcile(prolific_export({2: "REJECTED"}), "--yes")
    rows = {row["status"]: row["participant_id"] for row in admin.table("participants")}
    admin.post(f"/admin/participants/{rows['excluded']}/restore", reason="rejected by mistake")
    admin.post(f"/admin/participants/{rows['in_progress']}/exclude", reason="a colleague")
    for status in ("REJECTED", "APPROVED"):
        reconcile(prolific_export({2: "REJECTED", 3: status}), "--yes")
        assert [row["exclusion_reason"] for row in admin.table("participants") if row["status"] == "excluded"] == [
            "a colleague"
        ]


def test_returned_submissions_can_be_erased_with_their_ids(database, app, folder, admin, reconcile):
    assert "Erased: 2" in reconcile(prolific_export(LISTED | {5: "RETURNED"}), input="y\ny\n").stdout
    assert set(by_number(admin, "status")) == {0, 2, 3, 4}
    assert statuses(admin).count("withdrawn") == 2
    stored = b"".join(file.read_bytes() for file in folder.iterdir() if file.is_file())
    assert not any(prolific_id(number).encode() in stored for number in (1, 5))
    assert "Your answers are erased" in Person(app, prolific_link(1)).page


def test_a_restore_brings_back_no_receipt_of_an_erased_submission(database, app, folder, reconcile, tmp_path):
    gslim("backup", folder, "--out", tmp_path / "backup.zip")
    assert "Erased: 2" in reconcile(prolific_export(LISTED | {5: "RETURNED"}), "--yes", "--erase-returned").stdout
    Person(app, prolific_link(6)).consent().withdraw()  # this writes the notes anew
    app.extensions["site"].study.close()

    assert gslim("restore", tmp_path / "backup.zip", folder, "--replace").exit_code == 0
    gslim("export", folder, "--payments", tmp_path / "payments.csv")
    paid = {row["recruitment_id"] for row in read_csv((tmp_path / "payments.csv").read_bytes())}
    assert paid == {prolific_id(number) for number in (0, 2, 3, 4)}
    stored = b"".join(file.read_bytes() for file in folder.iterdir() if file.is_file())
    assert not any(prolific_id(number).encode() in stored for number in (1, 5))


def test_chosen_demographics_reach_the_export_and_the_report_with_no_id(database, admin, reconcile):
    reconcile(prolific_export(LISTED), "--yes", "--demographics", "age")
    reconcile(prolific_export(LISTED), "--yes")
    assert sorted((row["name"], row["value"]) for row in admin.table("demographics")) == [
        ("Age", age) for age in ("20", "22", "23")
    ]
    published = b"".join(admin.files().values())
    assert not any(each.encode() in published for each in (prolific_id(0), submission_id(0), "Female"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (prolific_export({7: "RETURNED"}), [], "none of its ids"),
        (prolific_export({}), [], "none of its ids"),
        (prolific_export(LISTED, submission=lambda number: f"d{number:023x}"), [], "with other submission ids"),
        (prolific_export(LISTED, submission=lambda _: "", code="OTHER"), [], 'such as "OTHER"'),
        (f"id,status\n{prolific_id(0)},returned\n{prolific_id(0)},approved\n", [], "approved in line 3"),
        (f"id,status\n{prolific_id(0)},\n", [], "line 2: the status is empty"),
        (f"id,state\n{prolific_id(0)},returned\n", [], "no column 'Status'"),
        (prolific_export(LISTED), ["--demographics", "Participant id"], "These can: Time taken, Age, Sex"),
        (f"id,status,who\n{prolific_id(0)},returned,{prolific_id(0)}\n", ["--demographics", "who"], "holds an id"),
    ],
    ids=range(9),
)
def test_a_wrong_file_changes_nothing_and_says_why(launch, reconcile, text, options, message):
    app = launch(recruitment=PROLIFIC)
    Person(app, prolific_link(0)).consent().answer()
    result = reconcile(text, "--yes", "--erase-returned", *options)
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert payments(Staff(app).log_in())[0]["platform_status"] == ""


def test_any_table_of_ids_and_statuses_will_do(launch, reconcile):
    app = launch(recruitment=GENERIC)
    for name in ("Anna", "007"):
        Person(app, f"/?id={name}").consent().finish()
    table = "Panel of May\n\nWho;Outcome\nANNA ; Rejected.\n\n7.0;paid\n"
    assert "1 rejected, 1 paid" in reconcile(table, "--yes", "--id-column", "who", "--status-column", "outcome").stdout
    assert statuses(Staff(app).log_in()) == ["completed", "excluded"]
    assert approval_list(app.extensions["site"].study) == "007\n"


def test_on_an_open_link_the_codes_stand_for_ids(launch, reconcile):
    app = launch()
    code = Visitor(app).consent().finish().code
    reconcile(f"code,status\n{code.lower()},rejected\n", "--yes")
    assert statuses(Staff(app).log_in()) == ["excluded"]


def upload(admin, text):
    return admin.post("/admin/reconcile", file=(io.BytesIO(text.encode()), "../Prolific export.csv"))


def test_the_dashboard_takes_a_long_list_and_asks_first(admin):
    text = prolific_export(LISTED | dict.fromkeys(range(100, 3600), "RETURNED"))
    # Encoded, it passes Flask's usual limit for a form. Any longer, the test client would leave a temporary file open.
    assert 400_000 < len(text) < 500_000
    page = upload(admin, text).text
    assert "Only in the file: 3501" in page
    assert "excluded" not in statuses(admin)

    form = hidden_fields(page) | {"demographics": ["Sex"], "erase_returned": "on"}
    for _ in range(2):  # a double click
        assert admin.client.post("/admin/reconcile/apply", data=form).status_code == 303
    assert (statuses(admin).count("excluded"), statuses(admin).count("withdrawn")) == (1, 2)
    assert {row["value"] for row in admin.table("demographics")} == {"Female"}


def test_the_dashboard_explains_a_wrong_file(launch, monkeypatch):
    admin = Staff(launch(recruitment=PROLIFIC)).log_in()
    assert "Choose a file" in admin.post("/admin/reconcile").text
    page = upload(admin, "<b>a</b>,b\n1,2\n").text
    assert ">Prolific_export.csv, line 1: there is no column" in page
    assert "&lt;b&gt;a" in page
    monkeypatch.setattr(submissions, "MAX_BYTES", 10)
    assert "is larger than" in upload(admin, prolific_export(LISTED)).text
