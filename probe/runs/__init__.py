"""The run folder: stage, save, find and open."""
