"""The warehouse as it would be with the fetched records in it, while its file stays untouched.

Temporary views take the names of the tables of works, and the warehouse's own views are made
again on top of them. So a retraction is judged by the very SQL that analysts query.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

import duckdb
import polars as pl

from crossduck.core.home import Home
from crossduck.transforms.references.blocking import MOST_WORKS_FOR_A_KEY, reference_keys, work_keys
from crossduck.transforms.references.descriptions import read_references, read_works
from crossduck.warehouse.bibliographic import described_works
from crossduck.warehouse.history.journal import require_database
from crossduck.warehouse.merge.version_rule import STANDING, rank
from crossduck.warehouse.queries import records, single_value
from crossduck.warehouse.schema.creation import create_tables, create_views
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.storage.snapshot import snapshot
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.tables.derived import WORK_KEYS
from crossduck.warehouse.views import VIEWS, view_query

_ASKED = "(SELECT unnest($dois::VARCHAR[]))"
# A file can be years older than its load, so only a fetch or a sync vouches for its own day.
_AGES = f"""
    SELECT written, doi, NOT is_partial AND coalesce($since::TIMESTAMP < greatest(
        indexed_at, CASE WHEN command IN ('fetch', 'sync') THEN started_at END
    ), false)
    FROM (
        SELECT written, coalesce(doi, written) AS doi
        FROM {_ASKED} AS asked (written) LEFT JOIN aliases ON alias = written
    ) JOIN works USING (doi) LEFT JOIN ops.loads USING (load_id)
"""
_NOTICES = f"""
    SELECT doi, list(DISTINCT notice) FROM (
        SELECT doi, other_doi AS notice FROM work_updates WHERE doi IN {_ASKED}
        UNION ALL SELECT doi, notice_doi FROM retraction_watch WHERE doi IN {_ASKED}
    ) WHERE notice <> doi GROUP BY doi
"""
_KEYED_CANDIDATES = f"""
    SELECT doi FROM (SELECT doi, unnest(keys) AS key FROM {WORK_KEYS.name})
    SEMI JOIN wanted USING (key) QUALIFY count(*) OVER (PARTITION BY key) <= {MOST_WORKS_FOR_A_KEY}
"""
_JOURNALS = """
    SELECT DISTINCT container_title FROM works
    WHERE type = 'journal-article' AND container_title IS NOT NULL
"""
# The rows about one work, which is named by its title where it has no DOI.
_WATCH_ROWS = """(
    SELECT *, coalesce(doi, concat_ws(' ', title, journal)) AS name FROM retraction_watch
    WHERE title IS NOT NULL
)"""
_WATCHED_WORKS = rf"""
    SELECT DISTINCT ON (name)
        name AS doi, doi IS NOT NULL AS has_doi, [title] AS titles, [journal] AS containers,
        [year(original_date)] AS years,
        list_transform(authors, lambda author: regexp_extract(trim(author), '\S+$')) AS names
    FROM {_WATCH_ROWS} ORDER BY name, record_id
"""
_STATUS_OF_NATURE = {
    "retraction": "retracted",
    "reinstatement": "reinstated",
    "expression_of_concern": "concern",
    "correction": "corrected",
}


class Status(NamedTuple):
    status: str
    detail: str


class Copy(NamedTuple):
    # The work's own, where an alias was asked for.
    doi: str
    is_recent: bool


class KnownWorks:
    def __init__(self, db: duckdb.DuckDBPyConnection) -> None:
        self._db = db
        self._stored = identifier(single_value(db, "SELECT current_database()")) + ".main"
        for name in (table.name for table in WORK_TABLES):
            db.execute(f"""
                CREATE TEMP TABLE fetched_{name} AS FROM {self._stored}.{name} LIMIT 0;
                CREATE TEMP VIEW {name} AS
                FROM {self._stored}.{name} WHERE doi NOT IN (SELECT doi FROM temp.fetched_works)
                UNION ALL FROM temp.fetched_{name}""")
        for name in _views_behind("retractions"):
            db.execute(f"CREATE TEMP VIEW {name} AS {view_query(name)}")

    def held(self, dois: Iterable[str], max_age: timedelta | None) -> dict[str, Copy]:
        since = None if max_age is None else datetime.now(UTC).replace(tzinfo=None) - max_age
        found = self._db.execute(_AGES, {"dois": list(dois), "since": since}).fetchall()
        return {written: Copy(*copy) for written, *copy in found}

    def add(self, fetched: Iterable[Any]) -> None:
        """Through the decoder and transforms of a load. A stored version that wins stands."""
        texts = [json.dumps(record).encode() for record in fetched if isinstance(record, dict)]
        if not texts:
            return
        from crossduck.staging.decoding.decode import flatten_texts

        frames = flatten_texts(texts)
        self._db.register("cited", frames["work_references"].select("doi").to_arrow())
        self._db.register("frame", frames["works"].to_arrow())
        stored = _standings(f"{self._stored}.works", f"{self._stored}.work_references")
        self._db.execute(f"""
            CREATE OR REPLACE TEMP TABLE arrived AS
            SELECT doi FROM ({_standings("frame", "cited")}) AS fetched
            ANTI JOIN temp.fetched_works USING (doi)
            ANTI JOIN ({stored}) AS stored
                ON stored.doi = fetched.doi AND stored.standing > fetched.standing""")
        for name, frame in frames.items():
            self._db.register("frame", frame.to_arrow())
            self._db.execute(
                f"INSERT INTO temp.fetched_{name} BY NAME FROM frame SEMI JOIN arrived USING (doi)"
            )

    def works(self, dois: Iterable[str]) -> pl.DataFrame:
        """In the columns that the reference matcher takes."""
        return pl.DataFrame(
            self._db.sql(described_works(_ASKED[1:-1]), params={"dois": list(dois)}).pl()
        )

    def candidates(self, references: pl.DataFrame) -> set[str]:
        """The works that share a blocking key with one of the references."""
        wanted = reference_keys(read_references(references)).select("key")
        self._db.register("wanted", wanted.to_arrow())
        found = {doi for (doi,) in self._db.execute(_KEYED_CANDIDATES).fetchall()}
        # Fetched works have no stored keys, and none has while derive.match_references is off.
        query = described_works(f"SELECT doi FROM works ANTI JOIN {WORK_KEYS.name} USING (doi)")
        for batch in self._db.sql(query).to_arrow_reader(100_000):
            keys = work_keys(read_works(pl.DataFrame(batch)))
            found.update(keys.join(wanted, on="key", how="semi")["doi"])
        return found

    def journals(self) -> list[str]:
        return [name for (name,) in self._db.execute(_JOURNALS).fetchall()]

    def notices(self, dois: Iterable[str]) -> dict[str, list[str]]:
        """For each work, those at the other end of its links."""
        return dict(self._db.execute(_NOTICES, {"dois": list(dois)}).fetchall())

    def watched_works(self) -> pl.DataFrame:
        """Those of the Retraction Watch file, in the columns of `works` and `has_doi`."""
        return pl.DataFrame(self._db.sql(_WATCHED_WORKS).pl())

    def watched_statuses(self, names: Iterable[str]) -> dict[str, Status]:
        """The view knows works by their DOI. For one without, its last grave notice stands."""
        names = list(names)
        query = f"""
            SELECT name, nature, event_date, notice_doi FROM {_WATCH_ROWS}
            WHERE doi IS NULL AND name IN {_ASKED}
            ORDER BY nature IN ('retraction', 'reinstatement'), nature <> 'correction', event_date
        """
        return self.statuses(names) | {
            name: _status(_STATUS_OF_NATURE[nature], day, notice, ["retraction-watch"])
            for name, nature, day, notice in self._db.execute(query, {"dois": names}).fetchall()
            if nature in _STATUS_OF_NATURE
        }

    def statuses(self, dois: Iterable[str]) -> dict[str, Status]:
        # Only a list of literals keeps the view from judging every work.
        listed = ", ".join(["NULL", *map(literal, dois)])
        found = records(self._db, f"FROM retractions WHERE doi IN ({listed})")
        return {
            row["doi"]: _status(
                row["status"],
                row["event_date"],
                row["notice_doi"] if row["notice_doi"] != row["doi"] else None,
                row["sources"],
            )
            for row in found
        }


def _views_behind(name: str) -> list[str]:
    """The view and those that it reads, in order of creation."""
    needed = [name]
    for view in reversed(VIEWS):
        is_read = any(re.search(rf"\b{view.name}\b", view_query(each)) for each in needed)
        if is_read and view.name not in needed:
            needed.insert(0, view.name)
    return needed


def _status(status: str, day: date | None, notice: str | None, sources: list[str]) -> Status:
    words = "Expression of concern" if status == "concern" else status.capitalize()
    when, where = f" on {day}" if day else "", f", notice {notice}" if notice else ""
    return Status(status, f"{words}{when}{where} (from {', '.join(sources)}).")


@contextmanager
def known_works(home: Home) -> Iterator[KnownWorks]:
    """A home that has no warehouse yet is not given one."""
    if home.database.exists():
        with snapshot(home) as db:
            yield KnownWorks(db)
        return
    require_database(home)
    with duckdb.connect() as db:
        create_tables(db)
        create_views(db)
        yield KnownWorks(db)


def _standings(works: str, references: str) -> str:
    """How the version rule ranks those of the works that `frame` has."""
    fetched = "doi IN (SELECT doi FROM frame)"
    return f"""
        SELECT doi, {rank(STANDING)} AS standing FROM (
            SELECT *, (doi IN (SELECT doi FROM {references} WHERE {fetched}))::INT AS reference_rows
            FROM {works} WHERE {fetched}
        )"""
