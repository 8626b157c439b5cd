"""Feeds: what they are, and listing what they lack."""
