"""What analyses share: their base class, and tools for states and variables."""
