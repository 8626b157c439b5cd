"""Checking a bibliography against Crossref."""
