"""Corpora of any size, made of copies of real works under fresh DOIs."""

import hashlib
import random
import shutil
import tarfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from isal import igzip, isal_zlib

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Limits
from crossduck.staging.files.inputs import find_inputs
from crossduck.staging.files.reader import read_records
from crossduck.staging.records import Damage, Record

SHARD_WORKS = 5000
# A real file has some works of several megabytes.
LARGE_WORK_EVERY = 50_000
_GZIP_FORMAT = 31
# Stands where a copy's tag goes.
_TAG = "\ue000tag\ue000"
# Values that are nearly unique in real data. Repeated, they would flatter every column store.
_TAGGED_KEYS = {"DOI", "URL", "key", "title", "abstract", "article-title", "unstructured"}
# Funders, licences and journals really are shared between works.
_TAGGED_PARTS = {"reference", "link", "resource", "primary", "update-to", "updated-by"}
_FIRST_REVISION = datetime(2026, 1, 1, tzinfo=UTC)

Work = dict[str, Any]
Change = Callable[[Work], Work]


class Corpus:
    """Each layout is a folder under `cache`, built when first asked for."""

    def __init__(self, source: Path, cache: Path) -> None:
        self._files, _ = find_inputs([str(source)], Home(cache.resolve()), Limits())
        stamps = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in self._files]
        recipe = repr(stamps).encode() + Path(__file__).read_bytes()
        self._cache = cache / hashlib.sha256(recipe).hexdigest()[:12]

    def shards(self, works: int, files: int | None = None) -> Path:
        """JSON lines like the public data file, or the same works in a given number of files."""

        def build(folder: Path) -> None:
            copies = self._copies(range(works))
            if files is None:
                _write_shards(folder, _batches(copies))
            else:
                sizes = (works // files + (n < works % files) for n in range(files))
                _write_shards(folder, (list(islice(copies, size)) for size in sizes))

        return self._cached(f"shards-{works}" + (f"-in-{files}" if files else ""), build)

    def items(self, works: int) -> Path:
        """Indented {"items": [...]} files, like the public data file until 2024."""

        def build(folder: Path) -> None:
            for number, batch in enumerate(_batches(self._copies(range(works)))):
                document = msgspec.json.format(b'{"items":[%s]}' % b",".join(batch), indent=2)
                (folder / f"{number}.json.gz").write_bytes(igzip.compress(document))

        return self._cached(f"items-{works}", build)

    def one_file(self, works: int) -> Path:
        def build(folder: Path) -> None:
            packer = isal_zlib.compressobj(wbits=_GZIP_FORMAT)
            with (folder / "works.jsonl.gz").open("wb") as out:
                for batch in _batches(self._copies(range(works))):
                    out.write(packer.compress(b"\n".join(batch) + b"\n"))
                out.write(packer.flush())

        return self._cached(f"one-file-{works}", build)

    def one_tar(self, works: int) -> Path:
        def build(folder: Path) -> None:
            with tarfile.open(folder / "works.tar", "w") as archive:
                archive.add(self.shards(works), "works")

        return self._cached(f"one-tar-{works}", build)

    def reindexed(self, works: int) -> Path:
        """The same works as next year's file has most of them."""
        return self._variant(f"reindexed-{works}", range(works), _cited_once_more)

    def tiny(self, works: int) -> Path:
        return self._variant(f"tiny-{works}", range(works), _cut_down)

    def affiliated(self, works: int) -> Path:
        """No copy shares an affiliation with another, so each must be matched for itself."""
        return self._variant(f"affiliated-{works}", range(works), partial(_moved, 0))

    def changed(self, works: int, count: int, revision: int = 1) -> Path:
        """A seeded sample of the works, with a new title, reference list and affiliations."""
        chosen = sorted(random.Random(revision).sample(range(works), count))
        name = f"changed-{count}-of-{works}-revision-{revision}"
        return self._variant(name, chosen, partial(_moved, revision), partial(_revised, revision))

    def _variant(self, name: str, numbers: Iterable[int], *changes: Change) -> Path:
        return self._cached(
            name, lambda folder: _write_shards(folder, _batches(self._copies(numbers, *changes)))
        )

    def _copies(self, numbers: Iterable[int], *changes: Change) -> Iterator[bytes]:
        templates: dict[int, list[bytes]] = {}
        for number in numbers:
            copy, index = divmod(number, len(self._originals))
            if index not in templates:
                work = msgspec.json.decode(self._originals[index])
                for change in changes:
                    work = change(work)
                templates[index] = msgspec.json.encode(_tagged(work)).split(_TAG.encode())
            # The first copy is the real thing, so queries that name a real DOI find it.
            text = (b".c%x" % copy if copy else b"").join(templates[index])
            turn, place = divmod(number, LARGE_WORK_EVERY)
            is_large = place == LARGE_WORK_EVERY // 2 and _cut_down not in changes
            yield _enlarged(text, turn) if is_large else text

    def funder_under(self, share: float) -> str:
        """The funder with the most works, among those with less than that share of them."""
        works = Counter(
            doi
            for text in self._originals
            for doi in {each.get("DOI") for each in msgspec.json.decode(text).get("funder", [])}
            if doi
        )
        few = [(n, doi) for doi, n in works.items() if n < share * len(self._originals) or n == 1]
        lists = [repr(msgspec.json.decode(text).get("funder")) for text in self._originals]
        for count, doi in sorted(few, reverse=True):
            # Tools differ on an id that is spelt another way, so take one that never is.
            if sum(doi.rpartition("/")[2] in each for each in lists) == count:
                return str(doi)
        raise CrossduckError("The source names no funder of few works. Give DATA more works.")

    def count_funded(self, works: int, funder: str) -> int:
        funded = [
            any(each.get("DOI") == funder for each in msgspec.json.decode(text).get("funder", []))
            for text in self._originals
        ]
        copies, rest = divmod(works, len(funded))
        return copies * sum(funded) + sum(funded[:rest])

    @cached_property
    def _originals(self) -> list[bytes]:
        by_doi: dict[str, bytes] = {}
        for file in self._files:
            for found in read_records(file, file.name, Limits()):
                if isinstance(found, Damage):
                    raise CrossduckError(f"{file}: {found.reason}")
                if not isinstance(found, Record) or found.kind != "work":
                    continue
                if doi := msgspec.json.decode(found.text).get("DOI"):
                    by_doi[doi.lower()] = found.text
        if not by_doi:
            raise CrossduckError("The source holds no works. Give DATA a folder of Crossref JSON.")
        return list(by_doi.values())

    def _cached(self, name: str, build: Callable[[Path], None]) -> Path:
        folder = self._cache / name
        if not folder.exists():
            unfinished = self._cache / f"{name}.unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            build(unfinished)
            unfinished.rename(folder)
        return folder


def _tagged(value: Any, *, is_unique: bool = False) -> Any:
    """Works and references get the same tag, so citations within a copy still find their work."""
    if isinstance(value, str):
        return value + _TAG if is_unique and value else value
    if isinstance(value, list):
        return [_tagged(entry, is_unique=is_unique) for entry in value]
    if isinstance(value, dict):
        return {
            key: _tagged(entry, is_unique=key in _TAGGED_KEYS)
            if key in _TAGGED_KEYS or key in _TAGGED_PARTS
            else entry
            for key, entry in value.items()
        }
    return value


def _enlarged(text: bytes, turn: int) -> bytes:
    """In turn a large collaboration's paper and a handbook."""
    work = msgspec.json.decode(text)
    if turn % 2:
        cited = "A. Writer and B. Reader, A study of the matter at hand, part {}, Annals 12 (1999)"
        work["reference"] = [
            {"key": f"ref{n}", "DOI": f"10.5555/{turn}.{n}", "unstructured": cited.format(n)}
            for n in range(20_000)
        ]
    else:
        place = "Department of Physics and Astronomy, Institute no. {}, Geneva, Switzerland"
        work["author"] = [
            {
                "given": "A.",
                "family": f"Author{n}",
                "sequence": "additional",
                "affiliation": [{"name": place.format(n % 200)}],
            }
            for n in range(15_000)
        ]
    return msgspec.json.encode(work)


def _cut_down(work: Work) -> Work:
    kept = ("DOI", "type", "prefix", "source", "issued")
    moment = {"date-time": "2024-01-01T00:00:00Z"}
    titled = {"title": ["An editorial"], "indexed": moment, "deposited": moment}
    return {key: work[key] for key in kept if key in work} | titled


def _moved(room: int, work: Work) -> Work:
    for author in work.get("author", []):
        for affiliation in author.get("affiliation", []):
            if "name" in affiliation:
                affiliation["name"] = f"Room {room + 1}{_TAG}, {affiliation['name']}"
    return work


def _next_indexing(work: Work, days: int) -> Work:
    last_indexed = work.get("indexed", {}).get("timestamp", 0) / 1000
    moment = max(_FIRST_REVISION, datetime.fromtimestamp(int(last_indexed), UTC))
    moment += timedelta(days=days)
    return {
        "date-parts": [[moment.year, moment.month, moment.day]],
        "date-time": moment.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "timestamp": int(moment.timestamp()) * 1000,
    }


def _cited_once_more(work: Work) -> Work:
    cited = work.get("is-referenced-by-count", 0) + 1
    return work | {"indexed": _next_indexing(work, 1), "is-referenced-by-count": cited}


def _revised(revision: int, work: Work) -> Work:
    stamp = _next_indexing(work, revision)
    title = next(iter(work.get("title", [])), "Untitled")
    references = [*work.get("reference", []), {"key": f"added-in-revision-{revision}"}]
    return work | {
        "indexed": stamp,
        "deposited": stamp,
        "title": [f"{title} (revision {revision})"],
        "reference": references,
        "reference-count": len(references),
        "references-count": len(references),
    }


def _batches(works: Iterator[bytes]) -> Iterator[list[bytes]]:
    while batch := list(islice(works, SHARD_WORKS)):
        yield batch


def _write_shards(folder: Path, batches: Iterable[list[bytes]]) -> None:
    for number, batch in enumerate(batches):
        (folder / f"{number}.jsonl.gz").write_bytes(igzip.compress(b"\n".join(batch) + b"\n"))
