"""Fill in fields: search a document, rank its spans, read the best places, and decide."""
