"""The HTML overview."""
