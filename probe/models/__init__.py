"""The interface that analyses see, each family behind it, and the adapter for users' modules."""
