"""A study's scores, tables and plots, from the logits that its runs stored."""
