"""Where an export goes: a folder, a workbook, or a place in an S3 bucket."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.outputs.export.bucket import Bucket, uploading
from crossduck.outputs.export.folder import replacing, replacing_workbook

__all__ = ["Bucket", "drafting", "locate", "names_a_workbook"]

# One slash is enough, because a Path makes one of two.
_ADDRESS = re.compile(r"\s*([a-z][a-z0-9+.-]+):/+(.*)", re.IGNORECASE | re.DOTALL)


def locate(given: str | os.PathLike[str], start: Path = Path()) -> Path | Bucket:
    """A relative path begins at `start`. No message repeats an address, which may hold a key."""
    if address := _ADDRESS.fullmatch(os.fspath(given)):
        return _bucket(address[1].lower(), address[2])
    path = (start / Path(given).expanduser()).resolve()
    if bytes(path).decode(errors="replace") != str(path):
        raise UsageError(f"DuckDB cannot write to {path}, whose name is not UTF-8. Use another.")
    return path


def names_a_workbook(place: Path | Bucket) -> bool:
    return str(place).lower().endswith(".xlsx") and not (isinstance(place, Path) and place.is_dir())


def drafting(home: Home, place: Path | Bucket) -> AbstractContextManager[Path]:
    """Yields an empty folder. What is written there reaches `place` whole, or not at all."""
    if isinstance(place, Bucket):
        return uploading(home, place, is_workbook=names_a_workbook(place))
    return replacing_workbook(place) if names_a_workbook(place) else replacing(place)


def _bucket(scheme: str, rest: str) -> Bucket:
    if scheme != "s3":
        raise UsageError(
            f"Cannot export to {scheme}:// addresses. Name a folder or s3://bucket/prefix; for "
            "another store that speaks S3, set AWS_ENDPOINT_URL."
        )
    name, *parts = rest.split("/")
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or "?" in rest or {".", ".."} & set(parts):
        raise UsageError(
            "Write the address as s3://bucket/prefix, with nothing else in it. Keys go in "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL."
        )
    if not rest.isprintable():
        raise UsageError("The prefix holds a control character or is not UTF-8. Use another.")
    return Bucket(name, "/".join(filter(None, parts)))
