"""What only studies use: the grid of runs, the runner, gates, and their findings."""
