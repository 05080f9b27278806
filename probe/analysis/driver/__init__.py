"""Puts analyses to runs, groups the runs, and gathers what is found into documents."""
