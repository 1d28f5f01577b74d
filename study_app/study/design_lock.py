"""Once a real participant exists, what people see and get cannot change."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection

from study_app.settings import Settings
from study_app.storage import audit, control
from study_app.study.folder import SETTINGS, Study, differences, in_use, note_served_from, was_served_from
from trainer.bundle import Manifest
from trainer.errors import InputError
from trainer.locks import Busy

logger = logging.getLogger(__name__)

NEW_STUDY = "To run a different design, start a new study with `gslim init`."


def served_settings(state: control.Control) -> Settings | None:
    return Settings.model_validate(state.settings) if state.settings else None


def is_current(study: Study, state: control.Control) -> bool:
    """Whether the database was last launched with this process's protocol and bundle."""
    served = served_settings(state)
    return served is not None and served.locked == study.settings.locked and state.bundle_hash == study.bundle.hash


def refuse_changed_settings(study: Study, connection: Connection) -> None:
    served = served_settings(control.read(connection))
    if served is None or not control.has_real_participants(connection):
        return
    before, now = served.locked, study.settings.locked
    if changed := differences(before, now):
        lines = [
            f"  {key} was {json.dumps(before[key]) if before.get(key) is not None else 'not set'}" for key in changed
        ]
        raise InputError(
            "\n".join(
                [
                    "People have taken part, so these settings are locked:",
                    *lines,
                    f"Put them back in {study.folder / SETTINGS}. {NEW_STUDY}",
                ]
            )
        )


def launch(study: Study, consent_version: str, consent_text: str) -> None:
    """Check that the study may run as it now stands, and record that it does."""
    settings, manifest = study.settings, study.bundle.manifest
    study.check_secret()
    try:
        study.check_room()
    except OSError as error:
        raise InputError(f"{study.folder} could take no answer: {error.strerror}. Make room on its disk.") from error
    with study.database.write() as connection:
        refuse_changed_settings(study, connection)
        state = control.read(connection)
        begun = control.has_real_participants(connection)
        if begun and state.bundle_hash != manifest.hash:
            raise InputError(
                "People have taken part, and this is not the bundle that they saw. Put that bundle back, from a "
                f"backup or another host. {NEW_STUDY}"
            )
        if stale := changed_since_training(settings, manifest):
            fix = f"People have taken part, so undo that. {NEW_STUDY}" if begun else "Run `gslim prepare` again."
            raise InputError(f"{', '.join(stale)} changed after the bundle was built. {fix}")

        if not is_current(study, state):
            forget_design(connection)
        served = served_settings(state)
        if begun and served and (changed := differences(served.by_key(), settings.by_key())):
            audit.record(connection, audit.COMMAND_LINE, "changed settings", detail=", ".join(changed))
        control.change(connection, settings=settings.model_dump(mode="json"), bundle_hash=manifest.hash)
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
    """Remove what was stored under a design that no longer holds."""
    if control.has_real_participants(connection):
        return
    if count := control.delete_rehearsals(connection):
        logger.info("The design has changed, so %d previews and simulated participants were removed.", count)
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
