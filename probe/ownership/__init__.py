"""Probe replaces only what it can show that it wrote, and otherwise refuses before any work."""
