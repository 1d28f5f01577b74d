"""Names that stand as values in the tidy tables."""

CONTROL = "gain"  # the recommender whose list ignores the answers
PAPER_ARMS = ("gslim", "bandit")
FURTHER = "/"


def further(arm: str, recommender: str) -> str:
    """Name a list that is judged beside the arm's own. The arm's own list has the arm's name."""
    return f"{arm}{FURTHER}{recommender}"


def arm_of(recommender: str) -> str | None:
    """Return the arm whose participants judge this list, or None for the control, which all do."""
    return None if recommender == CONTROL else recommender.partition(FURTHER)[0]


def score_name(name: str, recommender: str) -> str:
    """Name an outcome or a count among a participant's scores: plainly for their own arm, else after its list."""
    return name if recommender == arm_of(recommender) else f"{recommender}.{name}"
