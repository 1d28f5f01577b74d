"""What became of the people who were assigned to each arm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from study_app.tidy.arrays import Mask, ParticipantRows

REAL = {status: status for status in ("in_progress", "withdrawn", "excluded", "completed")}
SIMULATED = {status: f"simulated_{status}" for status in REAL} | {"completed": "simulated"}


@dataclass(frozen=True)
class Flow:
    assigned: int
    in_progress: int
    withdrawn: int
    excluded: int
    completed: int
    median_minutes: float | None  # of those who completed
    flagged: int  # of those who completed
    flags: dict[str, int]

    @property
    def dropped_out(self) -> int:
        return self.in_progress + self.withdrawn


def having(participants: ParticipantRows, status: str, *, simulated: bool) -> Mask:
    """Select the real people with a status, or their simulated counterparts."""
    return np.asarray(participants.status == (SIMULATED if simulated else REAL)[status])


def flagged(participants: ParticipantRows) -> Mask:
    return np.asarray(np.any([np.zeros(len(participants.arm), bool), *participants.flags.values()], axis=0))


def flow(participants: ParticipantRows, arm: str, *, simulated: bool) -> Flow:
    groups = {status: having(participants, status, simulated=simulated) & (participants.arm == arm) for status in REAL}
    counts = {status: int(group.sum()) for status, group in groups.items()}
    completed = groups["completed"]
    seconds = participants.seconds[completed & ~np.isnan(participants.seconds)]
    return Flow(
        sum(counts.values()),
        **counts,
        median_minutes=float(np.median(seconds)) / 60 if len(seconds) else None,
        flagged=int(flagged(participants)[completed].sum()),
        flags={name: int(raised[completed].sum()) for name, raised in participants.flags.items()},
    )


def unequal_dropout(flows: Sequence[Flow]) -> float | None:
    """Return Fisher's p-value for equal drop-out in all arms; for three or more arms, from seeded resamples."""
    table = np.array([[each.dropped_out, each.assigned - each.dropped_out] for each in flows if each.assigned])
    if len(table) < 2:
        return None
    if not table.sum(axis=0).all():
        return 1.0
    from scipy import stats  # half a second, which an interim analysis and a plan need not wait

    method = stats.MonteCarloMethod(n_resamples=99_999, rng=np.random.default_rng(0)) if len(table) > 2 else None
    return float(stats.fisher_exact(table, method=method).pvalue)
