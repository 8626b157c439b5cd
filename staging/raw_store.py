"""raw/: every input's bytes, unchanged, addressed by their SHA-256."""

import hashlib
import io
import os
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

import zstandard

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.history.journal_entry import RawFile

_BLOCK = 1 << 20
_FILES_AT_ONCE = 4
_CHECKSUM_LENGTH = 64
_GZIP = b"\x1f\x8b"
_SURELY_UNDER_4_GB = 200_000_000
# Bytes of Crossref's JSON in one compressed byte.
_USUAL_RATIO = 6
_TAR_BLOCK, _TAR_HEAD = 512, 1 << 16
# Other input is wrapped in zstd, and its name in the store says so.
_COMPRESSED_MAGIC = (_GZIP, b"\x28\xb5\x2f\xfd", b"PK\x03\x04", b"PAR1", b"BZh", b"\xfd7zXZ")


def store_stream(home: Home, stream: IO[bytes], name: str) -> RawFile:
    """Copy a stream into the store. The caller holds the home's lock."""
    unfinished = home.scratch / uuid.uuid4().hex
    digest, size = hashlib.sha256(), 0
    block = stream.read(_BLOCK)
    wrap = not _is_packed(block)
    packer = zstandard.ZstdCompressor(level=1, write_checksum=True).compressobj()
    with unfinished.open("wb") as out:
        while block:
            digest.update(block)
            size += len(block)
            out.write(packer.compress(block) if wrap else block)
            block = stream.read(_BLOCK)
        if wrap:
            out.write(packer.flush())
    target = _address(home, digest.hexdigest(), wrapped=wrap)
    target.parent.mkdir(parents=True, exist_ok=True)
    flush_to_disk(unfinished)
    # Replacing a copy that is already there also mends one that has rotted.
    unfinished.replace(target)
    return RawFile(sha256=digest.hexdigest(), size=size, name=name)


def store_bytes(home: Home, data: bytes, name: str) -> RawFile:
    return store_stream(home, io.BytesIO(data), name)


def store_file(home: Home, path: Path, *, copy: bool = True) -> RawFile:
    # Names are for people; a byte that is no UTF-8 must not stop the load.
    name = str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
    with path.open("rb") as stream:
        if copy or name != str(path) or not path.is_file():
            return store_stream(home, stream, name)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return RawFile(sha256=digest, size=stream.tell(), name=name, copied=False)


def store_attachment(home: Home, path: Path) -> RawFile:
    """Keep a scratch file that a journal entry needs, under its name without the ending."""
    with path.open("rb") as stream:
        return store_stream(home, stream, path.stem)


def is_attachment(path: Path) -> bool:
    """Whether a file in some home's store is a journal entry's Parquet, and no input."""
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def store_files(home: Home, paths: list[Path], *, copy: bool) -> Iterator[RawFile]:
    """Several at a time, so that hashing one overlaps flushing another."""
    pool = ThreadPoolExecutor(_FILES_AT_ONCE)
    try:
        yield from pool.map(partial(store_file, home, copy=copy), paths)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def stored_path(home: Home, file: RawFile) -> Path:
    """Where the file can be read. A copy in the store beats the place it was loaded from."""
    for wrapped in (True, False):
        if (path := _address(home, file.sha256, wrapped=wrapped)).exists():
            return path
    return path if file.copied else Path(file.name)


def unpacked_size(path: Path, size: int) -> int:
    """About how much text the input of `size` bytes at this `stored_path` holds."""
    if path.suffix == ".zst" and len(path.stem) == _CHECKSUM_LENGTH:
        return size
    try:
        with path.open("rb") as stream:
            head = stream.read(_TAR_HEAD)
            stream.seek(max(size - 4, 0))
            stated = int.from_bytes(stream.read(4), "little")
    except OSError:
        return size
    # gzip ends with the size of its last part, less any multiple of 4 GB.
    if head.startswith(_GZIP) and 2 * size < stated and size < _SURELY_UNDER_4_GB:
        return min(stated, size * 50)
    return size * _USUAL_RATIO if _is_packed(head) else size


def _is_packed(head: bytes) -> bool:
    """A tar of compressed files counts. Left unwrapped, it can be read from any member on."""
    starts = range(0, _TAR_HEAD, _TAR_BLOCK) if head[257:262] == b"ustar" else [0]
    return any(head.startswith(_COMPRESSED_MAGIC, start) for start in starts)


def stored_paths(home: Home) -> list[Path]:
    return list(home.raw.glob("[0-9a-f][0-9a-f]/*"))


def find_fault(home: Home, file: RawFile) -> str | None:
    """Say what is wrong when the file is missing or its bytes are not the recorded ones."""
    path = stored_path(home, file)
    described = f"{path} (loaded from {file.name})" if file.copied else str(path)
    try:
        with path.open("rb") as stream:
            source: IO[bytes] = stream
            if path == _address(home, file.sha256, wrapped=True):
                source = zstandard.ZstdDecompressor().stream_reader(stream)
            digest = hashlib.sha256()
            while block := source.read(_BLOCK):
                digest.update(block)
    except FileNotFoundError:
        return f"{described} is missing"
    except zstandard.ZstdError:
        return f"{described} has changed"
    return None if digest.hexdigest() == file.sha256 else f"{described} has changed"


def require_intact(home: Home, files: list[RawFile], next_step: str) -> None:
    distinct = {(file.sha256, stored_path(home, file)): file for file in files}.values()
    if faults := [fault for file in distinct if (fault := find_fault(home, file))]:
        listed = "".join(f"\n  {fault}" for fault in faults)
        raise CrossduckError(f"Raw files do not match the journal:{listed}\n{next_step}")


def require_unchanged(home: Home, files: list[RawFile], since: datetime) -> None:
    """Files that --no-copy left in place may be written to while they are read."""
    touched = [
        file
        for file in files
        if not file.copied
        and (not os.path.exists(file.name) or os.path.getctime(file.name) >= since.timestamp() - 2)
    ]
    require_intact(home, touched, "They changed during the load. No table changed; run it again.")


def _address(home: Home, sha256: str, *, wrapped: bool) -> Path:
    return home.raw / sha256[:2] / (f"{sha256}.zst" if wrapped else sha256)
