import json
import shutil

import pytest
from sqlalchemy import select

from study_app.export.write import write_export
from study_app.settings.file import parse_settings
from study_app.simulation import simulate
from study_app.storage import moderation
from study_app.storage.tables import participants
from study_app.study import Study
from study_app.study.folder import in_use
from study_app.study.preparing import prepare
from tests.conftest import ARMS
from tests.support.actors import Person, Staff
from trainer.errors import InputError


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"protocol": {"questions": 8}}, "protocol.questions was 10"),
        ({"protocol": {"attention_checks": 1}}, "protocol.attention_checks was 0"),
        ({"arms": {"gslim": ARMS["gslim"]}}, "arms.bandit.weight was 1"),
        ({"arms": ARMS | {"gslim": ARMS["gslim"] | {"weight": 3}}}, "arms.gslim.weight was 1"),
        ({"texts": {"instructions": "Hurry."}}, "texts.instructions was not set"),
        ({"after": [{"id": "note", "kind": "text", "text": "Notes?"}]}, r"after was \[\]"),
        ({"analysis": {"outcome": "unknown"}}, 'analysis.outcome was "positive"'),
        ({"catalogue": {"min_year": 2000}}, "catalogue.min_year changed"),
    ],
)
def test_a_real_participant_locks_the_conditions(app, launch, change, message):
    Person(app).consent().answer()
    with pytest.raises(InputError, match=f"(?s){message}.*gslim init NEW --from"):
        launch(**change)
    assert Person(launch()).consent().item


def test_other_settings_may_change_and_the_log_says_so(database, app, launch):
    Person(app).consent().answer()
    app = launch(arms={name: arm | {"target": 9} for name, arm in ARMS.items()}, quality={"max_failed_checks": 1})
    assert (
        "arms.gslim.target, arms.bandit.target, quality.max_failed_checks" in Staff(app).log_in().get("/admin/log").text
    )


@pytest.mark.parametrize("change", [{"attention_checks": 1}, {"questions": 3}])
def test_tests_and_records_without_answers_lock_nothing(database, app, study, open_study, launch, change):
    tester, idle = Person(app).consent().finish(), Person(app).consent()
    with pytest.raises(InputError, match="mark them as tests"):
        launch(protocol=change)
    with study.database.write() as connection:
        moderation.set_test(connection, connection.scalar(select(participants.c.code).order_by("id")), True)
    if "questions" in change:
        prepare(open_study(protocol=change))
    app = launch(protocol=change)

    assert Person(app, idle.link).reply.status_code == 404
    assert not Person(app, tester.link).finished
    Person(app).consent().finish()
    admin = Staff(app).log_in()
    assert len(admin.table("ratings")) == change.get("questions", 10)
    assert "Test records emptied: 1. Records without answers removed: 1." in admin.get("/admin/log").text


def test_rehearsals_lock_nothing_and_go_with_their_protocol(database, app, launch):
    simulate(app, 2)
    assert Staff(launch()).log_in().figures("?view=simulated")["assigned"] == "2"
    assert Staff(launch(protocol={"attention_checks": 1})).log_in().figures("?view=simulated")["assigned"] == "0"


def test_a_server_with_an_outdated_protocol_admits_nobody(app, launch):
    launch(protocol={"attention_checks": 1})
    assert Person(app).consent().reply.status_code == 503
    assert app.test_client().get("/healthz").status_code == 503


def test_a_bundle_that_is_out_of_date_is_refused(launch):
    with pytest.raises(InputError, match="Run `gslim prepare` again"):
        launch(protocol={"questions": 8})


def test_the_bundle_cannot_be_rebuilt_or_swapped_after_a_real_participant(app, study, launch, base_settings, tmp_path):
    Person(app).consent().answer()
    with pytest.raises(InputError, match="cannot be built again"):
        prepare(study)
    prepare(other := Study.create(tmp_path / "other", parse_settings(base_settings | {"protocol": {"seed": 1}})))
    other.database.close()
    shutil.copytree(other.folder / "bundle", study.folder / "bundle", dirs_exist_ok=True)
    with pytest.raises(InputError, match="not the bundle that they saw"):
        launch()


def test_a_served_study_cannot_be_prepared(study):
    with in_use(study.folder, alone=False), pytest.raises(InputError, match="being served"):
        prepare(study)


def test_the_export_describes_the_protocol_that_was_run(app, open_study, tmp_path):
    Person(app).consent().finish()
    write_export(open_study(protocol={"questions": 3}), tmp_path / "out")
    assert json.loads((tmp_path / "out/manifest.json").read_text())["settings"]["protocol"]["questions"] == 10
