"""Findings, tables and figures as data, and statistics over seeds."""
