"""What a study says of itself: in an export's manifest.json, and in a preregistration."""

import re
import time
from collections.abc import Callable
from functools import cache, partial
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
SHORTEST_TOKEN = 6  # a shorter value in an address, such as an experiment's number, opens nothing
WORDINGS = ("title", "consent", "instructions", "debriefing", "text", "statements")  # the settings that are prose


def describe_study(connection: Connection, settings: Settings, bundle: Bundle | None) -> dict[str, Any]:
    """Without a `bundle`, say which one was served, and nothing more about it."""
    state = control.read(connection)
    revealed_at, without_codes = control.revealed_at(connection), code_remover(settings.recruitment)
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
        "settings": _in_wordings(without_codes, settings.shareable),
        "consent_texts": {name: without_codes(text) for name, text in control.read_consent_texts(connection).items()},
        "bundle": bundle.manifest.model_dump(mode="json", exclude={"files"}) if bundle else None,
    }


def code_remover(recruitment: Recruitment) -> Callable[[str], str]:
    """Return a function that takes out of a text whatever would let a reader claim payment.

    Those are the codes, the ways back to the platform, and the tokens in these addresses.
    """
    secrets = {value for key, value in recruitment if value and key.endswith(("_code", "_url"))}
    for address in [urlsplit(value) for key, value in recruitment if value and key.endswith("_url")]:
        tokens = [value for _, value in parse_qsl(address.query)]
        tokens += [part for part in address.path.split("/") if re.search(r"\d", part)]
        secrets |= {token for token in tokens if len(token) >= SHORTEST_TOKEN}
    if not secrets:
        return lambda text: text
    # A code such as DONE is taken only as it is spelt, or the word "done" would go from every text.
    patterns = (re.escape(each) if each.isalpha() else f"(?i:{re.escape(each)})" for each in secrets)
    choices = "|".join(sorted(patterns, key=len, reverse=True))
    whole_word = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")  # _ is Markdown, and ends a word
    return cache(partial(whole_word.sub, CODE_LEFT_OUT))


def _in_wordings(change: Callable[[str], str], value: Any, key: str = "") -> Any:
    """Change the wordings among the settings, wherever they stand."""
    if isinstance(value, dict):
        return {name: _in_wordings(change, entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return [_in_wordings(change, entry, key) for entry in value]
    return change(value) if isinstance(value, str) and key in WORDINGS else value
