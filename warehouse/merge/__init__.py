"""From finished shards to changed tables."""
