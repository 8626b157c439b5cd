"""Where an export goes: a folder, a file, or a place in an S3 bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.outputs.export.bucket import Bucket, holds_an_export, uploading, uploading_file
from crossduck.outputs.export.folder import replacing
from crossduck.outputs.replacing import replacing_file

__all__ = ["Bucket", "delivering", "file_suffix", "locate"]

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


def file_suffix(place: Path | Bucket) -> str:
    """Its suffix, unless it is a folder already."""
    if isinstance(place, Path):
        return "" if place.is_dir() else place.suffix.lower()
    suffix = PurePosixPath(place.prefix).suffix.lower()
    return "" if suffix and holds_an_export(place) else suffix


@contextmanager
def delivering(home: Home, place: Path | Bucket, *, is_one_file: bool) -> Iterator[Path]:
    """Yields an empty folder. What is written there reaches `place` whole, or not at all."""
    if not is_one_file:
        with uploading(home, place) if isinstance(place, Bucket) else replacing(place) as folder:
            yield folder
        return
    with (
        uploading_file(home, place) if isinstance(place, Bucket) else replacing_file(home, place)
    ) as unfinished:
        folder = unfinished.with_name("files")
        folder.mkdir()
        yield folder
        [file] = folder.iterdir()
        file.rename(unfinished)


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
