"""Moving the records in use out of raw files that are partly out of use, byte for byte."""

import hashlib
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import zstandard

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.staging.kinds import works
from crossduck.staging.raw_store import store_bytes, stored_path
from crossduck.staging.stored_records import stored_records
from crossduck.warehouse.history.journal_entry import RawFile

_PACK_BYTES = 128 << 20
_ZSTD_LEVEL = 6
_OUTCOME = "Nothing was deleted."


class Pack(NamedTuple):
    file: RawFile
    # For each of its lines, where the record came from: checksum, member, number.
    origins: list[tuple[str, str, int]]


def is_worth_packing(home: Home, file: RawFile, used: Container[object]) -> bool:
    """A file wholly in use stays as it is, as do one outside raw/ and one with registry rows."""
    if not stored_path(home, file).is_relative_to(home.raw):
        return False
    has_unused = False
    for record in stored_records(home, file, _OUTCOME):
        if (record.member, record.number) not in used:
            has_unused = True
        elif record.kind != works.KIND.name:
            return False
    return has_unused


def pack_records(home: Home, files: Iterable[tuple[RawFile, Container[object]]]) -> Iterator[Pack]:
    texts: list[bytes] = []
    origins: list[tuple[str, str, int]] = []
    size = 0
    for file, used in files:
        for record in stored_records(home, file, _OUTCOME, used):
            texts.append(record.text)
            origins.append((file.sha256, record.member, record.number))
            size += len(record.text)
            if size >= _PACK_BYTES:
                yield Pack(_store_pack(home, texts), origins)
                texts, origins, size = [], [], 0
    if texts:
        yield Pack(_store_pack(home, texts), origins)


def _store_pack(home: Home, texts: list[bytes]) -> RawFile:
    """Read back before anything relies on it."""
    packer = zstandard.ZstdCompressor(level=_ZSTD_LEVEL, write_checksum=True)
    data = packer.compress(b"\n".join([*texts, b""]))
    pack = store_bytes(home, data, f"pack-{hashlib.sha256(data).hexdigest()[:12]}.jsonl.zst")
    found = [(each.number, each.text.strip()) for each in stored_records(home, pack, _OUTCOME)]
    if found != [(number, text.strip()) for number, text in enumerate(texts, 1)]:
        raise CrossduckError(f"A packed file did not read back the same. {_OUTCOME}")
    return pack
