"""Dividing a load into shards, and what a worker reads for each."""
