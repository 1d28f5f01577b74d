"""Each recommender's colour, the same in figures, reports and the dashboard. Safe for colour-blind readers."""

from zlib import crc32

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


def colour(recommender: str) -> str:
    return _BUILT_IN.get(recommender) or _OTHERS[crc32(recommender.encode()) % len(_OTHERS)]
