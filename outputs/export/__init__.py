"""Exports of a snapshot."""
