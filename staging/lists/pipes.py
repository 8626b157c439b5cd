"""A list that comes from standard input or a pipe."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossduck.core.errors import UsageError


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """Finding the DOI column takes several passes, which a pipe does not allow."""
    if str(path) != "-" and not path.is_fifo():
        yield path
        return
    # The copy has no name, so that not even a kill leaves it behind.
    with tempfile.TemporaryFile() as copy:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        alias = f"/dev/fd/{copy.fileno()}"
        try:
            yield Path(alias)
        except UsageError as error:
            name = "standard input" if str(path) == "-" else str(path)
            raise UsageError(str(error).replace(alias, name)) from None
