"""Hooks that capture states, gates and attention, and the HDF5 store."""
