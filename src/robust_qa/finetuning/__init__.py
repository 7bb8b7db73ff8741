"""What learning questions and learning a table share: starts, settings and the budget."""
