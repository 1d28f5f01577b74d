"""From one user's answers, as a caller gives them by item id, to checked columns and codes."""

from collections.abc import Mapping, Sequence
from typing import Any

from trainer.errors import InputError
from trainer.formats.format import Format, Misfit
from trainer.formats.search import Search
from trainer.models.ranking import NONE

AnsweredPages = Sequence[Mapping[str, Any]]  # each has the page's "items" and the "answer"


class InvalidAnswer(InputError, ValueError):
    """Something given to `ask` or `recommend` does not fit. `field` names it, as in "answers[2].answer"."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field


def code_answers(
    answers: AnsweredPages, format: Format, columns: Mapping[str, int], most_pages: int
) -> list[tuple[int, float]]:
    """Return each item's column and code, page after page. Within a page the columns ascend, as in a replay."""
    if not isinstance(answers, list | tuple):
        raise InvalidAnswer("answers", "Give a list, with an entry for each page that has been answered.")
    if len(answers) > most_pages:
        raise InvalidAnswer("answers", f"There are {len(answers)}, and this arm takes at most {most_pages}.")
    seen: set[str] = set()
    entries: list[tuple[int, float]] = []
    for number, answered in enumerate(answers):
        field = f"answers[{number}]"
        if not isinstance(answered, Mapping) or "answer" not in answered:
            raise InvalidAnswer(field, 'Give the page\'s "items" and the "answer".')
        items = answered.get("items", [])
        if not isinstance(format, Search):
            if not isinstance(items, list | tuple) or len(items) != format.size:
                raise InvalidAnswer(f"{field}.items", f"Give a list of the page's item ids. It has {format.size}.")
            _note_new(f"{field}.items", items, columns, seen)
        try:
            coded = format.encode(items, answered["answer"])
        except Misfit as error:
            raise InvalidAnswer(f"{field}.answer", str(error)) from None
        if isinstance(format, Search):
            _note_new(f"{field}.answer", list(coded), columns, seen)
        entries += [(NONE, 0)] * (format.size - len(coded))
        entries += sorted((columns[item], code) for item, code in coded.items())
    return entries


def _note_new(field: str, items: Sequence[object], columns: Mapping[str, int], seen: set[str]) -> None:
    for item in items:
        if not isinstance(item, str):
            raise InvalidAnswer(field, f"{item!r} is not an item id. Ids are strings.")
        if item not in columns:
            raise InvalidAnswer(field, f"There is no item {item!r}.")
        if item in seen:
            raise InvalidAnswer(field, f"The item {item!r} is repeated. Each is answered about once.")
        seen.add(item)
