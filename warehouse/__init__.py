"""The home folder and its database."""
