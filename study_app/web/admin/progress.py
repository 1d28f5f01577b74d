"""How many people are where, per arm."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from sqlalchemy import RowMapping

from study_app.storage.tidy import FLAGS
from study_app.tidy.flow import Flow


@dataclass
class Progress:
    """An arm's flow, and how far along their paths its people are."""

    flow: Flow = field(default_factory=Flow)
    unfinished_at: Counter[int] = field(default_factory=Counter)  # by the number of pages answered
    idle_at: Counter[int] = field(default_factory=Counter)  # those among them who have gone idle
    erasures_requested: int = 0

    def reached(self, pages: int) -> list[int]:
        """How many have answered at least 0, 1, ..., `pages` pages. Whoever finished early has passed them all."""
        behind = accumulate((self.unfinished_at[done] for done in range(pages)), initial=0)
        return [self.flow.assigned - people for people in behind]

    def add(self, group: RowMapping) -> None:
        status, people = group["progress"], group["people"]
        flags = [name for name in FLAGS if group[f"flag_{name}"]]
        self.flow.add(status, finished=group["finished"], under_way=group["under_way"], flags=flags, people=people)
        if not group["finished"]:
            self.unfinished_at[group["steps_done"]] += people
        if status == "in_progress" and not group["under_way"]:
            self.idle_at[group["steps_done"]] += people
        if status == "withdrawal_requested":
            self.erasures_requested += people


def progress_of(headcounts: Iterable[RowMapping], arms: Sequence[str]) -> tuple[dict[str, Progress], Progress]:
    """Return each arm's progress, and that of all together."""
    by_arm, total = {arm: Progress() for arm in arms}, Progress()
    for group in headcounts:
        by_arm[group["arm"]].add(group)
        total.add(group)
    return by_arm, total
