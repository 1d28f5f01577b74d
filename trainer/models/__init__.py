"""The maths: Greedy SLIM, SLIM, PureSVD and the top-N baselines. Arrays in, arrays out."""
