"""Compare settings on the same validation users, and give up early on those that cannot catch up with the best."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trainer.arms import FloatArray

STANDARD_ERRORS = 3  # by which a setting has to trail before it is given up


@dataclass
class EarlyStopping:
    users: int  # in all batches together
    best: FloatArray | None = None  # the values of the best setting so far

    def judge(self, batches: Iterable[FloatArray]) -> tuple[float, int]:
        """Return a setting's score and the number of users behind it. A batch is pools × users, with NaN if left out.

        A setting that is given up gets the best one's score, less the gap between them so far.
        """
        done = []
        for batch in batches:
            done.append(batch)
            values = np.hstack(done)
            users = values.shape[1]
            if self.best is not None and users < self.users:
                rival = self.best[:, :users]
                gap, differences = score(rival) - score(values), np.nan_to_num(rival - values).mean(axis=0)
                # The gap so far is a forecast of the gap on all users. Its error shrinks to 0 as the users run out.
                error = np.linalg.norm(differences) / users * np.sqrt(1 - users / self.users)
                if gap > STANDARD_ERRORS * error > 0:
                    return score(self.best) - gap, users
        if self.best is None or score(values) > score(self.best):
            self.best = values
        return score(values), users


def score(values: FloatArray) -> float:
    """Average over each pool's users, then over the pools."""
    return float(np.mean(np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1).clip(1)))
