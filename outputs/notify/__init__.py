"""Telling people what is new, and when a feed broke."""
