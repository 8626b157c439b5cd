"""The database file: opening it, its schema and its format."""
