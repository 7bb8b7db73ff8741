"""Files to examples, clusters and windows."""
