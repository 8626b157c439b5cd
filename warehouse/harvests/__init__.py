"""What syncs and fetches record beside their works: the progress of feeds, and look-ups."""
