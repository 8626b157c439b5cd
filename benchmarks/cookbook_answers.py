"""Invented works that give every cookbook query an answer.

DuckDB skips a join's large side when its small side is empty, so a query that finds nothing
would be timed too kindly.
"""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import msgspec

from benchmarks.corpus import Work

# The two works that queries name.
_SEED, _RETRACTED = "10.1007/s42514-022-00098-9", "10.1016/s0140-6736(97)11096-0"
_LATER_THAN_ANY_REAL_VERSION = {"date-time": "2100-01-01T00:00:00Z"}
_WORKS_OF_ONE_AUTHOR = 100


def write_answers(database: Path, retractions: int, target: Path) -> int:
    """Retract that many cited works, as JSON lines. Give the number of works written."""
    with duckdb.connect(database, read_only=True) as db:
        found = db.execute(
            "SELECT DISTINCT cited_doi FROM work_references WHERE cited_doi IS NOT NULL "
            "ORDER BY hash(cited_doi) LIMIT ?",
            [retractions],
        ).fetchall()
    works = list(_works([_RETRACTED, *(doi for (doi,) in found)]))
    target.write_bytes(msgspec.json.Encoder().encode_lines(works))
    return len(works)


def _works(retracted: list[str]) -> Iterator[Work]:
    yield _work(_SEED, retracted[:50])
    for number, doi in enumerate(retracted):
        update = {"DOI": doi, "type": "retraction", "updated": {"date-parts": [[2020, 1, 1]]}}
        notice: Work = _work(f"10.5555/notice-{number}", [_SEED]) | {"update-to": [update]}
        if number < _WORKS_OF_ONE_AUTHOR:
            notice |= {
                "author": [{"family": "Carberry", "ORCID": "0000-0002-1825-0097"}],
                "funder": [{"DOI": "10.13039/501100001809", "award": ["61673265"]}],
                "license": [
                    {
                        "URL": "https://example.org/terms",
                        "content-version": "am",
                        "start": {"date-parts": [[2021, 1, 1]]},
                    }
                ],
                "member": "297",
            }
        yield notice


def _work(doi: str, cited: list[str]) -> Work:
    return {
        "DOI": doi,
        "prefix": doi.partition("/")[0],
        "source": "Crossref",
        "indexed": _LATER_THAN_ANY_REAL_VERSION,
        "deposited": _LATER_THAN_ANY_REAL_VERSION,
        "reference": [{"DOI": each} for each in cited],
    }
