"""Failures that a user can act on. The message names the cause and the next step."""

_DISK_FULL = (
    "No space left",
    "quota exceeded",
    "File too large",
    "failed to offload",
    "disk is full",
)


class CrossduckError(Exception):
    """The command could not do its job."""

    exit_code = 1


class UsageError(CrossduckError):
    """The command was called wrongly."""

    exit_code = 2


class GateBlockedError(CrossduckError):
    """The gate stopped a load before any data table changed."""

    exit_code = 3


def is_full_disk(error: BaseException) -> bool:
    return any(sign in str(error) for sign in _DISK_FULL)


def explain_storage_failure(error: BaseException) -> CrossduckError | None:
    """DuckDB, polars, Arrow and Python each have their own errors for a disk that says no."""
    cause = str(error).partition("\n")[0]
    if is_full_disk(error):
        return CrossduckError(
            f"The disk is full ({cause}). The warehouse is intact. Free some space and run the "
            "same command again."
        )
    if isinstance(error, OSError) or type(error).__name__ == "IOException":
        return CrossduckError(f"{cause}. The warehouse is intact. Mend that and run again.")
    return None
