"""Recipes and the grid of runs that a study expands into."""
