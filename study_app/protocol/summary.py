"""What is worked out once, when a participant finishes, so that the dashboard need not read every answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from study_app.protocol.steps import Step
from study_app.tidy.tallies import count_feedback, count_ratings

SHORTEST_STRAIGHT_LINE = 5  # fewer equal answers in a row are too likely by chance


@dataclass(frozen=True)
class Summary:
    median_seconds: float
    failed_checks: int
    straight_lining: bool
    tallies: tuple[int, ...]  # the ratings' counts, then those of the arm's list, then those of the control list


def summarise(steps: Sequence[Step]) -> Summary:
    questions = [step for step in steps if step.kind == "question"]
    feedback = [step for step in steps if step.kind == "recommendation"]
    ratings = [step.rating or 0 for step in questions]
    lists = [step for step in feedback if step.own_rank], [step for step in feedback if step.control_rank]
    counts = [count_ratings(ratings)]
    counts += [count_feedback([bool(s.known) for s in shown], [str(s.verdict) for s in shown]) for shown in lists]
    return Summary(
        median_seconds=median(step.seconds or 0 for step in questions + feedback),
        failed_checks=sum(step.rating != step.instructed for step in steps if step.kind == "check"),
        straight_lining=_is_straight(ratings, 0) or _is_straight([step.verdict for step in feedback], "dont_know"),
        tallies=tuple(int(total) for block in counts for total in block.sum(axis=0)),
    )


def _is_straight(answers: Sequence[object], dont_know: object) -> bool:
    """Whether these are one opinion throughout. Knowing nothing is honest, and has a flag of its own."""
    return len(answers) >= SHORTEST_STRAIGHT_LINE and len(set(answers)) == 1 and answers[0] != dont_know
