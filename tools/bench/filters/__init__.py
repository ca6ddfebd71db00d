"""Filtered searches, the cost of attributes, and reading files."""
