"""A step is one page of a participant's path: what was shown and, once given, the answer."""

from typing import NamedTuple


class Slot(NamedTuple):
    """One of a page's several parts, such as an item of a grid. Each kind of page says what its slots hold."""

    item_id: str | None = None
    recommender: str | None = None
    rank: int | None = None
    fallback: bool = False
    value: int | None = None


class Step(NamedTuple):
    number: int  # among all of the participant's steps, from 0
    kind: str  # a key of `pages_of`
    position: int  # among the steps of this kind, from 1

    item_id: str | None = None
    own_rank: int | None = None
    control_rank: int | None = None
    filler_rank: int | None = None
    fallback: bool = False
    instructed: int | None = None  # the rating that an attention check asks for

    rating: int | None = None
    known: bool | None = None
    verdict: str | None = None
    text: str | None = None  # such as a survey question's chosen label or typed text
    point: int | None = None  # on a Likert scale, from 1
    seconds: float | None = None
    answered_at: float | None = None

    slots: tuple[Slot, ...] = ()  # in the order shown

    @property
    def answered(self) -> bool:
        return self.answered_at is not None
