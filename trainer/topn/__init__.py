"""Ning and Karypis's comparison of top-N recommenders, by leave-one-out."""
