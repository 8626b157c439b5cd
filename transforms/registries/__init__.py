"""From registries' records to their tables."""
