"""The one way to choose works, for every command that takes a selection."""
