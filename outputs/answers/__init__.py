"""Answers that commands print."""
