"""A study's data: downloads, splits, augmentation, embeddings and clusters."""
