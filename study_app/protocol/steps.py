"""A step is one page of a participant's path: what was shown and, once given, the answer."""

from typing import Literal, NamedTuple

from study_app.settings import Settings

Kind = Literal["instructions", "before", "question", "check", "recommendation", "after"]


class Step(NamedTuple):
    number: int  # among all steps, from 0
    kind: Kind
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
    text: str | None = None  # a survey question's chosen label or typed text
    point: int | None = None  # the same on a Likert scale, from 1
    seconds: float | None = None


def outline(settings: Settings) -> tuple[Step, ...]:
    """The steps that every participant takes, still without their items."""
    protocol = settings.protocol
    main: list[Kind] = ["question"] * protocol.questions
    main += ["recommendation"] * (2 * protocol.recommendations)
    length, checks = len(main), protocol.attention_checks
    for check in reversed(range(checks)):
        main.insert(max(1, length * (2 * check + 1) // (2 * checks)), "check")

    kinds: list[Kind] = ["instructions"] if settings.texts.instructions else []
    kinds += ["before"] * len(settings.survey["before"])
    kinds += main
    kinds += ["after"] * len(settings.survey["after"])
    return tuple(Step(number, kind, kinds[: number + 1].count(kind)) for number, kind in enumerate(kinds))
