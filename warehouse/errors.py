"""Failures that a user can act on. The message names the cause and the next step."""


class CrossduckError(Exception):
    """The command could not do its job."""

    exit_code = 1


class UsageError(CrossduckError):
    """The command was called wrongly."""

    exit_code = 2


class GateBlockedError(CrossduckError):
    """The gate stopped a load before any data table changed."""

    exit_code = 3
