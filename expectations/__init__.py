"""The quality gate, decided by Great Expectations."""
