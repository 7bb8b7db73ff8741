"""What extractive question answering is: examples, windows, spans and metrics. No torch."""
