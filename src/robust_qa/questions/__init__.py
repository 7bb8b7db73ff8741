"""Questions on passages: their labels, the steps to an answer, folds and the report."""
