"""Windows to logits."""
