"""Failures that a user can act on. The message names the cause and the next step."""

import errno
import shutil
import textwrap
from pathlib import Path

# DuckDB's and polars' errors for a write that failed, named so that neither need be imported.
_FAILED_WRITES = {"IOException", "TransactionException", "FatalException", "ComputeError"}
# A library removes what it could not finish, so a disk that was full has a little room again.
_NEARLY_FULL_BYTES = 256 << 20


class CrossduckError(Exception):
    """The command could not do its job."""

    exit_code = 1


class UsageError(CrossduckError):
    """The command was called wrongly."""

    exit_code = 2


class GateBlockedError(CrossduckError):
    """The gate stopped a load before any data table changed."""

    exit_code = 3


def gist(error: BaseException | str) -> str:
    """A library's message on one line: its first paragraph, shortened."""
    return textwrap.shorten(str(error).partition("\n\n")[0][:1000], 400).rstrip(".")


def is_nearly_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES


def is_full_disk(error: BaseException, folder: Path | None = None) -> bool:
    """Where the error has no number, the disk of the `folder` that was written to is asked."""
    if isinstance(error, OSError) and error.errno:
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    is_failed_write = isinstance(error, OSError) or type(error).__name__ in _FAILED_WRITES
    return is_failed_write and folder is not None and is_nearly_full(folder)


def disk_full(cause: str) -> CrossduckError:
    return CrossduckError(
        f"The disk is full ({cause}). The warehouse is intact. Free some space and run the "
        "same command again."
    )


def explain_storage_failure(error: BaseException) -> CrossduckError | None:
    if is_full_disk(error):
        return disk_full(gist(error))
    if isinstance(error, OSError) or type(error).__name__ in _FAILED_WRITES - {"ComputeError"}:
        return CrossduckError(f"{gist(error)}. The warehouse is intact. Mend that and run again.")
    return None
