"""Naming many DOIs in one request."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

_MOST_DOIS = 100
# Crossref has answered 414 to request lines of more than 4,096 bytes.
_MOST_BYTES = 3500
# A comma would end the filter's term, and other signs are not known to be safe in it.
_SAFE_IN_A_FILTER = re.compile(r"[!-+\--~]+")


def fits_a_filter(doi: str) -> bool:
    return _SAFE_IN_A_FILTER.fullmatch(doi) is not None


def doi_filter(dois: Iterable[str]) -> str:
    return ",".join(f"doi:{doi}" for doi in dois)


def batches(dois: Iterable[str]) -> Iterator[list[str]]:
    """A DOI that fits no filter is a batch of its own."""
    batch: list[str] = []
    size = 0
    for doi in dois:
        if not fits_a_filter(doi):
            yield [doi]
            continue
        length = len(f"doi:{quote(doi)},")
        if batch and (len(batch) == _MOST_DOIS or size + length > _MOST_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(doi)
        size += length
    if batch:
        yield batch


def halves(dois: list[str]) -> list[list[str]]:
    """Without an empty one."""
    middle = len(dois) // 2
    return [half for half in (dois[:middle], dois[middle:]) if half]
