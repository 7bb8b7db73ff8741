"""Logits to scores, findings and the report."""
