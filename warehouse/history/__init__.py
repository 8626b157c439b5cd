"""The journal, and what is needed to replay it."""
