"""Going back to raw/: what a rebuild, an upgrade, an undo and a compaction do to the tables."""
