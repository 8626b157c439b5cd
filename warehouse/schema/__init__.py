"""The objects in a database file: crossduck's own, and those that users have made."""
