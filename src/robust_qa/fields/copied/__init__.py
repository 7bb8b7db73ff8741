"""A column whose value stands in the document: search, ranker and reader."""
