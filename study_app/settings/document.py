"""The commented study.toml and the reference page, both written from the model."""

import textwrap
from collections.abc import Iterator
from typing import Any, get_args

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from study_app.settings.model import Settings

_INTRODUCTION = """\
# Most studies change only these, which come first:
#   [study]        title and contact
#   [texts]        consent and debriefing
#   [recruitment]  platform and completion_code
#   [arms.NAME]    what is compared, and each arm's target
# A setting that starts with # is at its default. To change it, remove the # and give a value.
"""
_QUESTION_EXAMPLES = """\
# Optional questions: one [[before]], [[between]] or [[after]] block for each.
# The kind is "choice", "likert", "number" or "text".
# [[after]]
# id = "would_use"
# kind = "choice"
# text = "Would you use a service that starts like this?"
# options = ["Yes", "No", "Not sure"]
# required = false

# Optional scales: several statements on one page, which give one score.
# [[scales]]
# id = "effort"
# when = "between"
# statements = ["Answering was tiring.", "Answering was quick."]
# reversed = [2]

# Optional questions about the lists, which are then shown side by side.
# [[comparison]]
# id = "preferred"
# text = "Which list do you prefer?"
"""
_HEADINGS = {
    "arms": "`[arms.NAME]`",
    "before": "`[[before]]`, `[[between]]` and `[[after]]`",
    "scales": "`[[scales]]`",
    "comparison": "`[[comparison]]`",
}
_LIKE_BEFORE = ("between", "after")


def sections() -> dict[str, type[BaseModel]]:
    """The model of each section, also of those that repeat."""
    return {
        name: next(
            kind
            for kind in (*get_args(field.annotation), field.annotation)
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        )
        for name, field in Settings.model_fields.items()
    }


def commented_toml(settings: Settings) -> str:
    """Write out every setting, so that a later release's defaults cannot change the study."""
    blocks = []
    for name in Settings.model_fields:
        value = getattr(settings, name)
        if isinstance(value, dict):
            arms = enumerate(value.items())
            blocks += [_block(f"[{name}.{key}]", arm, comments=number == 0) for number, (key, arm) in arms]
        elif isinstance(value, tuple):
            blocks += [_block(f"[[{name}]]", question, comments=False) for question in value]
        else:
            blocks.append(_block(f"[{name}]", value, comments=True))
    return "\n".join([_INTRODUCTION, *blocks, _QUESTION_EXAMPLES])


def _block(header: str, section: BaseModel, *, comments: bool) -> str:
    lines = [*(_comment(section.__doc__) if comments else []), header]
    for key, value in section.model_dump(mode="json").items():
        if comments:
            lines += _comment(type(section).model_fields[key].description)
        lines.append(f"# {key} =" if value in (None, {}) else f"{key} = {_toml(value)}")
    return "\n".join(lines) + "\n"


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(_one_line(text), 110, initial_indent="# ", subsequent_indent="# ")


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    return str(tomlkit.item(value).as_string())


def reference() -> str:
    """The tables of docs/settings.md."""
    return "\n".join(_reference_lines())


def _reference_lines() -> Iterator[str]:
    for name, model in sections().items():
        if name in _LIKE_BEFORE:
            continue
        yield f"## {_HEADINGS.get(name, f'`[{name}]`')}\n\n{_one_line(model.__doc__)}\n"
        yield "| Key | Default | Meaning |\n| --- | --- | --- |"
        for key, field in model.model_fields.items():
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            shown = "" if default is None else f"`{_toml(to_jsonable_python(default))}`"
            meaning = _one_line(field.description).replace("|", "\\|")
            yield f"| `{key}` | {'required' if field.is_required() else shown} | {meaning} |"
        yield ""
