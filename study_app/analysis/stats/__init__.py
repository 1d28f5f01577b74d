"""The one inference: ratios of sums over participants, with their intervals and tests."""
