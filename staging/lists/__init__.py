"""Lists of DOIs."""
