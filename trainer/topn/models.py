"""The models that are compared, each with the values that tuning may try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from math import inf

from trainer.models.bprknn import MOST_ITEMS
from trainer.topn import fits

PRODUCT_OF_STARS = 16  # about how much larger G is on ratings than on binary input


@dataclass(frozen=True)
class Axis:
    """One parameter. Where `values` are all integers, it takes whole numbers from 1 up; else any number from 0 up."""

    values: Sequence[float]
    start: float
    on_ratings: float = 1  # what the values are multiplied by for rating input
    most: float = 1e12  # that a user may set

    @property
    def whole(self) -> bool:
        return all(isinstance(value, int) for value in self.values)

    def ends_at(self, value: float) -> bool:
        """Whether a better value may lie beyond this one."""
        return len(self.values) > 1 and value != 0 and value in (self.values[0], self.values[-1])


@dataclass(frozen=True)
class Model:
    fit: Callable[..., fits.Scorer]  # from a Training and the parameters
    space: Mapping[str, Axis]
    reads_ratings: bool = True
    package: str | None = None  # an extra that it needs
    most_items: float = inf
    by_default: bool = True  # whether it is compared when no models are named

    def obstacle(self, items: int) -> str | None:
        """Why the model cannot run on this many items, if so."""
        try:
            if self.package:
                import_module(self.package)
        except ImportError as error:  # it may also lack a system library
            return f"it needs a working {self.package} (pip install {self.package}), and got: {error}"
        if items > self.most_items:
            return f"it takes at most {self.most_items:,} items, and the ratings have {items:,}"
        return None


_PENALTIES = {
    "l1": Axis((0.0, 1.0, 4.0, 16.0, 64.0, 256.0), 4, PRODUCT_OF_STARS),
    "lf": Axis((0.0, 4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0), 256, PRODUCT_OF_STARS),
}
_NEIGHBOURS = (5, 10, 20, 50, 100, 200, 500)
_RANKS = (5, 10, 20, 35, 50, 100, 200, 400)

MODELS = {
    "slim": Model(fits.fit_slim, _PENALTIES),
    "fsslim": Model(fits.fit_slim, {**_PENALTIES, "neighbours": Axis((100,), 100)}),
    "gslim": Model(
        fits.fit_gslim,
        {
            "l1": _PENALTIES["l1"],
            "lf": Axis((64.0, 256.0, 1024.0, 4096.0, 16384.0, 65536.0, 262144.0), 4096, PRODUCT_OF_STARS),
        },
        by_default=False,  # Ning and Karypis do not have it, and tuning it takes minutes
    ),
    "itemknn": Model(fits.fit_itemknn, {"neighbours": Axis(_NEIGHBOURS, 20)}),
    "itemprob": Model(
        fits.fit_itemprob, {"neighbours": Axis(_NEIGHBOURS, 20), "alpha": Axis((0.0, 0.2, 0.4, 0.6, 0.8), 0.4, most=4)}
    ),
    "userknn": Model(fits.fit_userknn, {"neighbours": Axis(_NEIGHBOURS, 50)}),
    "puresvd": Model(fits.fit_puresvd, {"rank": Axis(_RANKS, 50)}),
    "bprknn": Model(
        fits.fit_bprknn,
        {
            "rate": Axis((0.001, 0.003, 0.01, 0.03, 0.1), 0.01),
            "penalty": Axis((0.0, 0.01, 0.1, 1.0), 0.01),
            "passes": Axis((40,), 40),
        },
        reads_ratings=False,
        most_items=MOST_ITEMS,
    ),
    "wrmf": Model(
        fits.fit_wrmf,
        {
            "rank": Axis(_RANKS, 100),
            "confidence": Axis((0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0), 2, 1 / 4),
            "penalty": Axis((1.0, 4.0, 16.0, 32.0, 64.0, 128.0, 256.0), 32),
        },
        package="implicit",
    ),
    "bprmf": Model(
        fits.fit_bprmf,
        {
            "rank": Axis(_RANKS, 100),
            "penalty": Axis((0.001, 0.003, 0.01, 0.03, 0.1), 0.01),
            "rate": Axis((0.05,), 0.05),
            "passes": Axis((30,), 30),
        },
        reads_ratings=False,
        package="implicit",
    ),
}
