"""The table that a user keeps: its cells and rows, and how it is read, written and scored."""
