"""Examples in, examples out: reading, splitting, augmenting and clustering."""
