"""Studies: grids of runs, their schedulers and their result tables."""
