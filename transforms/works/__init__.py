"""From decoded works to their tables."""
