"""Crossref metadata in DuckDB."""
