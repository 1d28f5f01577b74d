"""Reading study.toml, with messages that name the key and the fix."""

import json
import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from study_app.settings.document import sections
from study_app.settings.model import Settings
from trainer.errors import InputError

# Their values are fixed words, in any letter case.
_KEYWORD_KEYS = {"platform", "kind", "outcome", "contrast", "format", "when", "feedback", "better"}
_VERBATIM_KEYS = {"series", "parameters", "show"}  # their own keys are item ids, a method's names and labels
_FIXES = {
    "missing": "this setting is needed; add it",
    "int_parsing": "write a whole number, such as 10",
    "float_parsing": "write a number with a decimal point, such as 1.5",
    "bool_parsing": "write true or false",
    "string_type": 'write text in quotes, such as "this"',
    "tuple_type": 'write a list, such as ["a", "b"]; a question or scale starts with double brackets, as [[after]]',
    "model_type": "this is a section; write its name in [brackets] and its settings below",
}


def read_settings(path: Path) -> Settings:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return parse_settings(tomllib.loads(text))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(_without_key(f"{path}: {_explain_syntax(error, text)}")) from error
    except InputError as error:
        raise InputError(_without_key(f"{path}: {error}")) from error


def parse_settings(table: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(_in_small_letters(table))
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from error


def _without_key(message: str) -> str:
    """People paste the key itself where its variable's name belongs."""
    fix = "give the name of an environment variable, such as TMDB_API_KEY, and put the key in that"
    return re.sub(r"(?i)(tmdb_key\w*) *=.*", rf"\1: {fix}", message)


def _in_small_letters(value: Any, key: str = "") -> Any:
    if key in _VERBATIM_KEYS:
        return value
    if isinstance(value, list):
        return [_in_small_letters(entry, key) for entry in value]
    if not isinstance(value, dict):
        return value.lower() if key in _KEYWORD_KEYS and isinstance(value, str) else value
    names = [name.lower() for name in value]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{min(repeated)} is given twice, in different letter case. Keep one.")
    return {name.lower(): _in_small_letters(entry, name.lower()) for name, entry in value.items()}


def _explain_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    found = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1].strip() if found else ""
    if "\\" in line:
        fix = "Write a path with forward slashes, or in 'single quotes'."
    elif re.search(r"=\s*\d+,\d", line):
        fix = "Write a number with a decimal point, and no separator for thousands."
    elif re.search(r"overwrite|twice", str(error)):
        fix = "This stands twice. Keep one."
    else:
        fix = 'Write key = value, with text in straight "quotes", and true and false in small letters.'
    return f"{error}\n    {line}\n{fix}" if line else f"{error}. Close every quote and bracket."


def _explain(error: ErrorDetails) -> str:
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    if error["type"] == "extra_forbidden":
        meant = list(_similar_keys(str(error["loc"][-1])))
        fix = f"did you mean {' or '.join(meant)}?" if meant else "remove it, or see docs/settings.md"
        return f"{key}: there is no such setting; {fix}"
    fix = _FIXES.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    given = (
        ""
        if isinstance(error["input"], dict | list)
        else f" = {json.dumps(error['input'], ensure_ascii=False, default=str)}"
    )
    return f"{key}{given}: {fix}" if key else fix


def _similar_keys(name: str) -> Iterator[str]:
    yield from (f"[{section}]" for section in get_close_matches(name, Settings.model_fields, n=1, cutoff=0.75))
    for section, model in sections().items():
        heading = "arms.NAME" if section == "arms" else section
        yield from (f"{key} under [{heading}]" for key in get_close_matches(name, model.model_fields, n=1, cutoff=0.75))
