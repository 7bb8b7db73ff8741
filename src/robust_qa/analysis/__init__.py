"""Scores in, findings out. No torch."""
