"""Scores, intervals and pages, for the reports of `adapt` and of studies, and for notebooks."""
