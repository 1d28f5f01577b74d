"""Offline experiments: splits, replay, metrics, tuning, and their tables and figures."""
