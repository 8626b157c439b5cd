"""Prefect flows and tasks: the order of steps."""
