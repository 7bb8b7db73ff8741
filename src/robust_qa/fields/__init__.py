"""Learn each column of a table from its documents, and fill it in for new ones."""
