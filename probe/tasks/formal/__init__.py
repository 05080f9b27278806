"""Formal languages: one small interface, its implementations, and balanced data from any."""
