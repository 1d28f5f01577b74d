"""What became of the people who were assigned to an arm. The dashboard and the report both count with this."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass
class Flow:
    """Everyone assigned is in exactly one of the first five counts."""

    completed: int = 0
    under_way: int = 0  # unfinished, and recently active
    idle: int = 0  # unfinished, and not
    withdrawn: int = 0
    excluded: int = 0
    excluded_unfinished: int = 0  # a part of `excluded`
    flagged: int = 0  # those among `completed` with any flag
    flags: Counter[str] = field(default_factory=Counter)  # the same for each flag

    @property
    def in_progress(self) -> int:
        return self.under_way + self.idle

    @property
    def assigned(self) -> int:
        return self.completed + self.in_progress + self.withdrawn + self.excluded

    @property
    def dropped_out(self) -> int:
        """Excluding someone who did not finish does not undo their dropping out."""
        return self.idle + self.withdrawn + self.excluded_unfinished

    def add(
        self, status: str, *, finished: bool, under_way: bool, flags: Collection[str] = (), people: int = 1
    ) -> None:
        """Count so many `people` who are alike. `status` is as in a real person's row; `flags` are those raised."""
        if status == "completed":
            self.completed += people
            self.flags.update(dict.fromkeys(flags, people))
            if flags:
                self.flagged += people
        elif status in ("withdrawn", "withdrawal_requested"):
            self.withdrawn += people
        elif status == "excluded":
            self.excluded += people
            if not finished:
                self.excluded_unfinished += people
        elif under_way:
            self.under_way += people
        else:
            self.idle += people
