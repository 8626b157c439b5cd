"""The members of tar and zip archives, as streams. Nothing is extracted under its name."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, NamedTuple, cast

from crossduck.staging.files.byte_streams import BLOCK, Stream
from crossduck.staging.limits import FETCH_AGAIN, DamagedError

_LARGEST_TAR_HEADER = 1 << 22
_END_OF_TAR = bytes(tarfile.BLOCKSIZE)
_TAR_ERRORS = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    NotImplementedError,
)


class Member(NamedTuple):
    name: str
    # None for a link or device. Valid until the next member is asked for.
    blocks: Iterator[bytes] | None
    size: int = 0
    # The size in the archive, when that is less than the blocks add up to.
    packed_size: int | None = None


def is_zip(stream: Stream) -> bool:
    return stream.peek(4) in (b"PK\x03\x04", b"PK\x05\x06")


def is_tar(stream: Stream) -> bool:
    header = stream.peek(tarfile.BLOCKSIZE)
    if header[257:263] in (b"ustar\x00", b"ustar ") and b"\x00" in header:
        return True
    try:
        # The oldest format has no magic number, only a checksum.
        tarfile.TarInfo.frombuf(header, "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return b"\x00" in header


class _TarInput:
    """Lets tarfile seek forwards, which is much faster than its own stream mode."""

    def __init__(self, stream: Stream) -> None:
        self.tell = stream.tell
        self._stream = stream
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LARGEST_TAR_HEADER:
            raise tarfile.ReadError("a header of impossible size")
        self.last_read = self._stream.read(size)
        return self.last_read

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.ReadError("a member of impossible size")
        self._stream.skip(position - self.tell())

    def seekable(self) -> bool:
        return True


def tar_members(stream: Stream, archive: str) -> Iterator[Member]:
    broken = DamagedError(f"the tar archive is cut off or corrupt; {FETCH_AGAIN}", archive)
    source = _TarInput(stream)

    def blocks(tar: tarfile.TarFile, info: tarfile.TarInfo) -> Iterator[bytes]:
        try:
            content = cast(IO[bytes], tar.extractfile(info))
            yield from iter(partial(content.read, BLOCK), b"")
        except _TAR_ERRORS:
            raise broken from None

    # Archives joined with cat follow each other.
    while stream.peek(1):
        try:
            tar = tarfile.TarFile(fileobj=cast(Any, source), encoding="utf-8")
            while info := tar.next():
                # tarfile keeps every header, and an archive can hold millions.
                cast(Any, tar).members.clear()
                if info.isreg():
                    packed_size = 0 if info.issparse() else None
                    yield Member(info.name, blocks(tar, info), info.size, packed_size)
                elif not info.isdir():
                    yield Member(info.name, None)
        except (*_TAR_ERRORS, OSError):
            raise broken from None
        # tarfile takes a missing or garbled header for the end of the archive.
        if source.last_read != _END_OF_TAR:
            raise broken
        while (ahead := stream.peek(BLOCK)).startswith(b"\x00"):
            stream.read(len(ahead) - len(ahead.lstrip(b"\x00")))
        if ahead and not is_tar(stream):
            raise broken


def zip_members(stream: Stream, archive: str) -> Iterator[Member]:
    """A zip's index is at its end, so one that is not a file of its own is spooled to disk."""
    with ExitStack() as stack:
        if (file := stream.file) is None:
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, file, BLOCK)
        try:
            opened = stack.enter_context(zipfile.ZipFile(file))
        except _ZIP_ERRORS:
            reason = f"the zip archive is cut off or corrupt; {FETCH_AGAIN}"
            raise DamagedError(reason, archive) from None
        for info in opened.infolist():
            if info.file_size or not info.filename.endswith(("/", "\\")):
                is_link = info.external_attr >> 28 == 0o12
                blocks = None if is_link else _zip_blocks(opened, info)
                yield Member(info.filename, blocks, info.file_size, info.compress_size)


def _zip_blocks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    unpack_it = "unpack the archive and load its files"
    if info.flag_bits & 1:
        raise DamagedError(f"it is protected by a password; {unpack_it}")
    # For the other methods zipfile either has no decoder or cannot cap its output.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DamagedError(f"it is zipped with a method other than deflate; {unpack_it}")
    try:
        with archive.open(info) as content:
            yield from iter(partial(content.read, BLOCK), b"")
    except _ZIP_ERRORS as error:
        raise DamagedError(f"the zip data is corrupt ({error}); {FETCH_AGAIN}") from None
