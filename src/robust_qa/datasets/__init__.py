"""Kedro datasets. Each has `paths()`, the files that a receipt must cover."""
