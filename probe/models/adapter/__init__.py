"""A user's own module behind the interface: called by its own `forward`, and seen through hooks."""
