"""What a study says of itself: in an export's manifest.json, and in a preregistration."""

import re
import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import Connection

from study_app.settings import Settings
from study_app.settings.recruitment import Recruitment
from study_app.storage import control, moderation, tidy
from study_app.tidy.cells import utc
from study_app.tidy.columns import FORMAT
from trainer.bundle import Bundle

CODE_LEFT_OUT = "[left out]"
SHORTEST_SECRET = 6  # a shorter value in an address, such as an experiment's number, opens nothing


def describe_study(connection: Connection, settings: Settings, bundle: Bundle | None) -> dict[str, Any]:
    """Without a `bundle`, say which one was served, and nothing more about it."""
    state = control.read(connection)
    shareable, revealed_at = settings.shareable, control.revealed_at(connection)
    secrets = _secrets(settings.recruitment)
    return {
        "format": FORMAT,
        "software": version("gslim-study"),
        "exported_at": utc(time.time()),
        "state": state.state,
        "joined_after_closing": control.joined_after_closing(connection),
        "test_records": moderation.count_tests(connection),
        "outcomes": {
            "hidden_by_design": settings.dashboard.hide_outcomes,
            "revealed_at": utc(revealed_at) if revealed_at else None,
        },
        "max_failed_checks": tidy.max_failed_checks(settings),
        "arms": list(settings.arms),  # their order, which a tool that sorts the keys below would lose
        "settings_hash": settings.hash,
        "bundle_hash": bundle.manifest.hash if bundle else state.bundle_hash,
        "settings": shareable | {"texts": _without(secrets, shareable["texts"])},
        "consent_texts": _without(secrets, control.read_consent_texts(connection)),
        "bundle": bundle.manifest.model_dump(mode="json", exclude={"files"}) if bundle else None,
    }


def _secrets(recruitment: Recruitment) -> list[str]:
    """What would let a reader claim payment: the codes, the ways back and the values in them. The longest first."""
    found = {value for key, value in recruitment if value and key.endswith(("_code", "_url"))}
    for url in [value for key, value in recruitment if value and key.endswith("_url")]:
        address = urlsplit(url)
        found |= {value for _, value in parse_qsl(address.query) if len(value) >= SHORTEST_SECRET}
        found |= {part for part in address.path.split("/") if len(part) >= SHORTEST_SECRET and re.search(r"\d", part)}
    return sorted(found, key=len, reverse=True)


def _without(secrets: Sequence[str], texts: Mapping[str, str | None]) -> dict[str, str | None]:
    """The texts, which may quote these secrets, with a mark in their place."""
    if not secrets:
        return dict(texts)
    quoted = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, secrets))})(?![^\W_])", re.IGNORECASE)
    return {name: text and quoted.sub(CODE_LEFT_OUT, text) for name, text in texts.items()}
