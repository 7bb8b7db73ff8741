"""A local page on which a person checks proposed answers, and so makes labels."""
