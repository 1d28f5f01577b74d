"""Names that stand as values in the tidy tables."""

CONTROL = "gain"  # the recommender whose list everybody sees
PAPER_ARMS = ("gslim", "bandit")
