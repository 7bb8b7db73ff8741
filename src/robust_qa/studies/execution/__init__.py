"""Configuration, receipts and the runner."""
