"""Finding what a load, removal or undo changes, for the view `changes`."""
