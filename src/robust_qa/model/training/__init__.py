"""Finetuning: its recipe, loop, optimiser and weight averages."""
