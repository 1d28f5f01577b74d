"""How many people are where, per arm."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import RowMapping

from study_app.storage.tidy import FLAGS


@dataclass
class Flow:
    status: Counter[str] = field(default_factory=Counter)  # as in the export
    steps_done: Counter[int] = field(default_factory=Counter)
    idle_at: Counter[int] = field(default_factory=Counter)  # those in progress who have gone idle, by step
    flags: Counter[str] = field(default_factory=Counter)  # among those who count; "flagged" is any flag

    @property
    def assigned(self) -> int:
        return self.status.total()

    @property
    def idle(self) -> int:
        return self.idle_at.total()

    @property
    def dropped(self) -> int:
        """As in the report, once nobody is under way."""
        return self.idle + self.status["withdrawn"]

    @property
    def under_way(self) -> int:
        return self.status["in_progress"] - self.idle

    def reached(self, steps: int) -> list[int]:
        """How many have answered at least 0, 1, ..., `steps` pages."""
        return [sum(people for done, people in self.steps_done.items() if done >= step) for step in range(steps + 1)]

    def add(self, group: RowMapping) -> None:
        people = group["people"]
        self.status[group["progress"]] += people
        self.steps_done[group["steps_done"]] += people
        if group["progress"] == "in_progress" and group["idle"]:
            self.idle_at[group["steps_done"]] += people
        if group["progress"] == "completed":
            self.flags.update({name: people for name in (*FLAGS, "flagged") if group[name]})


def flows(headcounts: Iterable[RowMapping], arms: Sequence[str]) -> tuple[dict[str, Flow], Flow]:
    """Return each arm's flow, and that of all together."""
    by_arm, total = {arm: Flow() for arm in arms}, Flow()
    for group in headcounts:
        by_arm[group["arm"]].add(group)
        total.add(group)
    return by_arm, total
