"""Finding an institution, funder or journal by id or name, without guessing."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import duckdb

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.messages import counted, log
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.tables.ror import ROR_DUMP_URL
from crossduck.warehouse.views.folding import letters_of

_CANDIDATES_SHOWN = 10
_table_numbers = itertools.count()


@dataclass(frozen=True)
class Found:
    """What one value of a flag stands for."""

    name: str
    # SQL on works.
    condition: str
    note: str = ""
    ids: Sequence[str] = ()


@dataclass(frozen=True)
class Directory:
    """The things that a flag can name, as three queries that may read `holdings`."""

    flag: str
    # doi, id and name: each work, what it belongs to, and what it calls that.
    holdings: str
    # id, name, place and rank. Rank 1 is a thing's own name, and higher ones are less sure.
    names: str
    # whole and part: ids whose works count for another id.
    parts: str
    # The id that a text spells, if it spells one.
    read_id: Callable[[str], str | None]
    # Whether its names and sub-units are mostly ROR's.
    needs_ror: bool = True
    # What a message says of how works are counted.
    scope: str = ""


@dataclass(frozen=True)
class _Candidate:
    id: str
    name: str
    place: str | None
    rank: int
    ids: list[str]
    works: int

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(filter(None, [self.id, self.place]))})"


def kept(db: duckdb.DuckDBPyConnection, dois: str, *parameters: object) -> str:
    """Runs a query of DOIs once, and gives the condition that a work is among them."""
    table = f"selection_part_{next(_table_numbers)}"
    db.execute(f"CREATE TEMP TABLE {table} AS {dois}", parameters)
    return f"doi IN (FROM {table})"


def find_all(
    db: duckdb.DuckDBPyConnection, directory: Directory, texts: Sequence[str]
) -> list[Found]:
    if not texts:
        return []
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE selection_holdings AS {directory.holdings};
        CREATE OR REPLACE TEMP TABLE selection_parts AS
        WITH holdings AS (FROM selection_holdings) SELECT DISTINCT * FROM ({directory.parts});
        CREATE OR REPLACE TEMP TABLE selection_names AS
        WITH holdings AS (FROM selection_holdings)
        SELECT *, {_key("name")} AS key FROM ({directory.names})""")
    entries = [_find(db, directory, text) for text in texts]
    if not any(entry.works for entry in entries):
        named = " or ".join(map(str, entries))
        raise CrossduckError(
            f"The warehouse has no work of {named}. Check the id, or load its works."
            + _advice(db, directory)
        )
    scope = directory.scope
    if missing := _advice(db, directory):
        log.warning("%s", missing.strip())
        scope = ""
    return [
        Found(
            entry.name,
            kept(
                db, "SELECT doi FROM selection_holdings WHERE id IN (SELECT unnest(?))", entry.ids
            ),
            f"{entry} has {counted(entry.works, 'work')} in the warehouse{scope}.",
            entry.ids,
        )
        for entry in entries
    ]


def _advice(db: duckdb.DuckDBPyConnection, directory: Directory) -> str:
    if not directory.needs_ror or single_value(db, "SELECT EXISTS (FROM organizations)"):
        return ""
    return (
        "\nROR, which has the names and sub-units, is not loaded. Download its dump from "
        f"{ROR_DUMP_URL} and run crossduck load on the zip."
    )


def _key(name: str) -> str:
    return letters_of(rf"replace(regexp_replace({name}, '(?i)^\s*the\s', ''), '&', 'and')")


def _find(db: duckdb.DuckDBPyConnection, directory: Directory, text: str) -> _Candidate:
    if spelled := directory.read_id(text):
        return _entries(db, {spelled: 1})[0]
    named = f"SELECT id, min(rank) FROM selection_names WHERE key = {_key('?')} AND key <> ''"
    entries = _entries(db, dict(db.execute(f"{named} GROUP BY id", [text]).fetchall()))
    asked = f"--{directory.flag} {text!r}"
    if not entries:
        near = _listing(_near(db, text))
        hint = f"Give the id of one of the nearest:{near}" if near else "Give its id."
        raise UsageError(f"{asked} is not a known name. {hint}{_advice(db, directory)}")
    if len(rivals := _rivals(entries)) > 1:
        raise UsageError(f"{asked} names more than one. Give the id of yours:{_listing(rivals)}")
    return rivals[0]


def _rivals(entries: list[_Candidate]) -> list[_Candidate]:
    """Those with the best claim to a name, and any other that has more works than they."""
    rank = min(entry.rank for entry in entries)
    best: list[_Candidate] = []
    for entry in sorted(entries, key=lambda each: -len(each.ids)):
        if entry.rank == rank and not any(entry.id in whole.ids for whole in best):
            best.append(entry)
    most = max(entry.works for entry in best)
    larger = [
        entry
        for entry in entries
        if entry.works > most and not any(each.id in entry.ids for each in best)
    ]
    return sorted(best + larger, key=lambda each: (-each.works, each.id))


def _near(db: duckdb.DuckDBPyConnection, text: str) -> list[_Candidate]:
    """Names that hold all the words, or else are spelled much alike. Those with works go first."""
    words = [single_value(db, f"SELECT {_key('?')}", word) for word in re.findall(r"\w+", text)]
    rows = db.execute(
        f"""
        SELECT id, min(rank) FROM (
            SELECT *, jaro_winkler_similarity(key, {_key("$1")}) AS likeness,
                list_bool_and([contains(key, word) FOR word IN $2::VARCHAR[]]) AS has_words
            FROM selection_names
        )
        LEFT JOIN (SELECT id, count(*) AS size FROM selection_holdings GROUP BY id) USING (id)
        WHERE has_words OR likeness > 0.8
        GROUP BY id
        QUALIFY bool_or(has_words) = bool_or(bool_or(has_words)) OVER ()
        ORDER BY max(if(has_words, 1, likeness) + if(size > 0, 0.05, 0)) DESC, max(size) DESC,
            max(likeness) DESC, id
        LIMIT {_CANDIDATES_SHOWN}""",
        [text, words],
    ).fetchall()
    return _entries(db, dict(rows))


def _entries(db: duckdb.DuckDBPyConnection, ranks: dict[str, int]) -> list[_Candidate]:
    rows = db.execute(
        """
        WITH RECURSIVE members (whole, id) AS (
            SELECT id, id FROM unnest($1::VARCHAR[]) AS given (id)
            UNION
            SELECT m.whole, p.part FROM members AS m JOIN selection_parts AS p ON p.whole = m.id
        ),
        -- An id without a name, such as a second ISSN, takes that of a part. First come the parts
        -- that hold it in turn, which are the same thing under another id.
        titles AS (
            SELECT m.whole,
                arg_min((name, place), (id <> m.whole, same.part IS NULL, rank, name)) AS title
            FROM members AS m JOIN selection_names USING (id)
            LEFT JOIN selection_parts AS same ON same.whole = id AND same.part = m.whole
            GROUP BY m.whole
        )
        SELECT whole, any_value(title), list(DISTINCT id), count(DISTINCT doi)
        FROM members LEFT JOIN selection_holdings USING (id) LEFT JOIN titles USING (whole)
        GROUP BY whole ORDER BY list_position($1::VARCHAR[], whole)""",
        [list(ranks)],
    ).fetchall()
    entries = []
    for whole, title, ids, works in rows:
        name, place = title or (whole, None)
        entries.append(_Candidate(whole, name, place, ranks[whole], ids, works))
    return entries


def _listing(entries: Sequence[_Candidate]) -> str:
    lines = [
        f"\n  {entry.id}  {', '.join(filter(None, [entry.name, entry.place]))}: "
        + counted(entry.works, "work")
        for entry in entries[:_CANDIDATES_SHOWN]
    ]
    more = len(entries) - _CANDIDATES_SHOWN
    return "".join(lines) + (f"\n  and {more:,} more" if more > 0 else "")
