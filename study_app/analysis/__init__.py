"""Tidy tables in; Tables 4-5, inference and the report out."""
