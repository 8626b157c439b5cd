"""The command line."""

from crossduck.cli.app import main

__all__ = ["main"]
