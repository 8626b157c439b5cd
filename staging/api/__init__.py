"""Crossref's REST API."""
