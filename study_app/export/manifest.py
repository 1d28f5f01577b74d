"""What a study says of itself: in an export's manifest.json, and in a preregistration."""

import time
from importlib.metadata import version
from typing import Any

from sqlalchemy import Connection

from study_app.settings import Settings
from study_app.storage import control
from study_app.tidy.cells import utc
from study_app.tidy.columns import FORMAT
from trainer.bundle import Bundle


def describe_study(connection: Connection, settings: Settings, bundle: Bundle) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "software": version("gslim-study"),
        "exported_at": utc(time.time()),
        "state": control.read(connection).state,
        "joined_after_closing": control.joined_after_closing(connection),
        "settings_hash": settings.hash,
        "bundle_hash": bundle.hash,
        "settings": settings.shareable,
        "consent_texts": control.read_consent_texts(connection),
        "bundle": bundle.manifest.model_dump(mode="json", exclude={"files"}),
    }
