"""Each recommender's colour, the same in figures, reports and the dashboard. Safe for colour-blind readers."""

from collections.abc import Iterable
from itertools import cycle

_BUILT_IN = {
    "gslim": "#0072b2",
    "bandit": "#e69f00",
    "gain": "#8a8f98",
    "greedy": "#009e73",
    "pop": "#d55e00",
    "var": "#cc79a7",
    "gslim-plus": "#56b4e9",
    "gslim-dynamic": "#aa4499",
}
_OTHERS = ("#44aa99", "#999933", "#cc6677", "#6f63c9", "#117733", "#ddcc77", "#a6761d")


def colours(names: Iterable[str]) -> dict[str, str]:
    """A built-in name keeps its colour. The others take unused ones in turn, which repeat only after the last."""
    names = list(dict.fromkeys(names))
    unused = cycle([*_OTHERS, *(value for name, value in _BUILT_IN.items() if name not in (*names, "gain"))])
    return {name: _BUILT_IN.get(name) or next(unused) for name in names}
