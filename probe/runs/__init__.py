"""The run folder: save, open, find, and import foreign weights."""
