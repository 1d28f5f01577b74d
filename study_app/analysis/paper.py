"""The figures that the paper prints for its own study. They are shown for comparison, and enter no calculation."""

CITATION = (
    "Proissl, Vatić and Waldschmidt, “Greedy SLIM: A SLIM-Based Approach For Preference Elicitation” (arXiv:2406.06061)"
)
PARTICIPANTS = 103

TABLE4 = {
    "gslim": {"known": 0.344, "mean_rating": 3.67},
    "bandit": {"known": 0.487, "mean_rating": 3.99},
}
TABLE5 = {
    "gslim": {"positive": 0.772, "very_positive": 0.361, "unknown": 0.256, "positive_among_unknown": 0.438},
    "bandit": {"positive": 0.526, "very_positive": 0.139, "unknown": 0.513, "positive_among_unknown": 0.280},
    "gain": {"positive": 0.520, "very_positive": 0.157, "unknown": 0.545, "positive_among_unknown": 0.300},
}
