"""Columns whose answer need not stand in the document: yes or no, and choices from a list."""
