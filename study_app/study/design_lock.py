"""Once a real participant has answered, what people see and get cannot change."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection

from study_app.settings import Settings
from study_app.storage import audit, control, moderation
from study_app.study.folder import SETTINGS, Study, differences, in_use, note_served_from, was_served_from
from trainer.bundle import Manifest
from trainer.errors import InputError
from trainer.locks import Busy

logger = logging.getLogger(__name__)


def ways_out(study: Study) -> str:
    return (
        "If they were only tests, mark them as tests on the dashboard. To run another design, start a new study "
        f"from this one's {SETTINGS} as it now is: {study.copy_command}"
    )


def locked_bundle(study: Study) -> str | None:
    """The hash of the bundle that people have answered on, if any have."""
    with study.database.read() as connection:
        return control.read(connection).bundle_hash if moderation.has_real_answers(connection) else None


def served_settings(state: control.Control) -> Settings | None:
    return Settings.model_validate(state.settings) if state.settings else None


def is_current(study: Study, state: control.Control) -> bool:
    """Whether the database was last launched with this process's protocol and bundle."""
    served = served_settings(state)
    return served is not None and served.locked == study.settings.locked and state.bundle_hash == study.bundle.hash


def check_design(study: Study, connection: Connection) -> None:
    """Refuse a design that may not run: it differs from what people saw, or from what was trained."""
    state, is_locked = control.read(connection), moderation.has_real_answers(connection)
    served = served_settings(state)
    if is_locked and served and (changed := differences(served.locked, study.settings.locked)):
        before = {key: served.locked.get(key) for key in changed}
        lines = "".join(f"  {key} was {'not set' if was is None else json.dumps(was)}\n" for key, was in before.items())
        raise InputError(
            f"People have taken part, so these settings are locked:\n{lines}"
            f"Put them back in {study.folder / SETTINGS}. {ways_out(study)}"
        )
    if is_locked and state.bundle_hash != study.bundle.hash:
        raise InputError(
            "People have taken part, and this is not the bundle that they saw. Put that bundle back, with "
            f"`gslim restore --bundle-only` or from another host. {ways_out(study)}"
        )
    if stale := changed_since_training(study.settings, study.bundle.manifest):
        fix = f"People have taken part, so undo that. {ways_out(study)}" if is_locked else "Run `gslim prepare` again."
        raise InputError(f"{', '.join(stale)} changed after the bundle was built. {fix}")


def launch(study: Study, consent_version: str, consent_text: str) -> None:
    """Check that the study may run as it now stands, and record that it does."""
    settings, bundle = study.settings, study.bundle  # loaded before the transaction, which holds up every answer
    study.check_secret()
    study.check_room()
    with study.database.write() as connection:
        check_design(study, connection)
        state, begun = control.read(connection), moderation.has_real_answers(connection)
        if not is_current(study, state):
            forget_design(connection)
        served = served_settings(state)
        if begun and served and (changed := differences(served.by_key(), settings.by_key())):
            audit.record(connection, audit.COMMAND_LINE, "changed settings", detail=", ".join(changed))
        control.change(connection, settings=settings.model_dump(mode="json"), bundle_hash=bundle.hash)
        control.keep_consent_text(connection, consent_version, consent_text)
    if not study.database.is_sqlite and not was_served_from(study.folder):
        if served:
            logger.warning(
                "This database was served from another folder before. Both now run ONE study, and share its "
                "participants. For a second study, stop this one and use: %s",
                study.copy_command,
            )
        note_served_from(study.folder)


@contextmanager
def rehearsing(study: Study) -> Iterator[Study]:
    """The study to rehearse. Launching edited settings would turn a running server away from its database."""
    with study.database.read() as connection:
        served = served_settings(control.read(connection))
    if served and served.by_key() != study.settings.by_key() and _is_being_served(study):
        logger.warning("The server has not read your changes to %s yet, so this uses its settings.", SETTINGS)
        study = Study(study.folder, served, study.secret)
    with in_use(study.folder, alone=False), closing(study):
        yield study


def _is_being_served(study: Study) -> bool:
    try:
        with in_use(study.folder, alone=True):
            return not study.database.is_sqlite and study.database.used_elsewhere()
    except Busy:
        return True


def forget_design(connection: Connection) -> None:
    """Remove what was stored under a design that no longer holds, unless a real answer locks it."""
    if moderation.has_real_answers(connection):
        return
    if count := control.delete_rehearsals(connection):
        logger.info("The design has changed, so %d previews and simulated participants were removed.", count)
    tests, empty = moderation.count_tests(connection), control.count_real_participants(connection)
    if tests or empty:
        moderation.clear_for_new_design(connection)
        detail = f"Test records emptied: {tests}. Records without answers removed: {empty}."
        audit.record(connection, audit.COMMAND_LINE, "changed the design", detail=detail)
        logger.info("The design has changed. %s", detail)
    control.change(connection, settings=None, bundle_hash=None)


def changed_since_training(settings: Settings, manifest: Manifest) -> list[str]:
    return settings.data_changed_since(manifest.inputs) + differences(dict(manifest.plan), dict(settings.plan))


def settings_of_record(study: Study, state: control.Control) -> Settings:
    """The settings that describe the stored answers, even if study.toml was since edited into another protocol."""
    served = served_settings(state)
    if not served or not (changed := differences(served.locked, study.settings.locked)):
        return study.settings
    logger.warning("The study ran with other values of %s than study.toml now has. Using those.", ", ".join(changed))
    return served
