"""The warehouse as it would be with the fetched records in it, while its file stays untouched.

Temporary views take the names of the tables of works, and the warehouse's own views are made
again on top of them. So a retraction is judged by the very SQL that analysts query.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import duckdb

from crossduck.core.home import Home
from crossduck.outputs.check.agreement import LABEL, SUBTITLE, Work
from crossduck.warehouse.history.journal import require_database
from crossduck.warehouse.queries import records, single_value
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.storage.schema import create_tables, create_views
from crossduck.warehouse.storage.snapshot import snapshot
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.views import VIEWS, view_query

_ASKED = "(SELECT unnest($dois::VARCHAR[]))"
_WORKS = f"""
    WITH names AS (
        SELECT doi, list(coalesce(family, name, given) ORDER BY kind <> 'author', kind, position)
            FILTER (coalesce(family, name, given) IS NOT NULL) AS names
        FROM work_contributors WHERE doi IN {_ASKED} GROUP BY doi
    ), others AS (
        SELECT doi, list(title ORDER BY kind, position) AS titles FROM work_other_titles
        WHERE doi IN {_ASKED} AND kind IN ('title', 'original_title') GROUP BY doi
    )
    SELECT
        doi, type, subtitle, container_title AS container, volume,
        list_filter([title, original_title] || coalesce(others.titles, []), lambda x: x NOTNULL)
            AS titles,
        coalesce(names, []) AS names,
        list_filter(
            [published_year, year(published_print_date), year(published_online_date),
                year(issue_print_date), year(approved_date)],
            lambda x: x NOTNULL
        ) AS years,
        list_filter([page, article_number], lambda x: x NOTNULL) AS pages
    FROM works LEFT JOIN names USING (doi) LEFT JOIN others USING (doi)
    WHERE doi IN {_ASKED}
"""
# A file can be years older than its load, so only a fetch or a sync vouches for its own day.
_AGES = f"""
    SELECT doi, NOT is_partial AND coalesce($since < greatest(
        indexed_at, CASE WHEN command IN ('fetch', 'sync') THEN started_at END
    ), false)
    FROM works LEFT JOIN ops.loads USING (load_id) WHERE doi IN {_ASKED}
"""
_KEY = r"regexp_replace(lower(strip_accents({})), '[^\pL\pN]+', '', 'g')"
_TITLED = f"""
    WITH wanted AS (
        SELECT number, {_KEY.format("text")} AS key
        FROM (SELECT unnest($numbers::INTEGER[]) AS number, unnest($texts::VARCHAR[]) AS text)
    ), held AS (
        SELECT doi, regexp_replace(title, {literal(LABEL)}, '') AS title, subtitle FROM works
        WHERE title IS NOT NULL AND published_year IN (SELECT unnest($years::INTEGER[]))
    ), keys AS (
        SELECT doi, unnest([
            title, regexp_split_to_array(title, {literal(SUBTITLE)})[1], title || subtitle
        ]) AS text FROM held
    )
    SELECT number, flatten(list(dois)) FROM (
        SELECT number, list(DISTINCT doi) AS dois
        FROM keys JOIN wanted ON key = {_KEY.format("text")}
        WHERE key <> '' GROUP BY number, key HAVING count(DISTINCT doi) <= $most
    ) GROUP BY number
"""
# A title that more works share, such as "Editorial", is left to Crossref's search.
_MOST_NAMESAKES = 50


class Status(NamedTuple):
    status: str
    detail: str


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

    def held(self, dois: Iterable[str], max_age: timedelta) -> dict[str, bool]:
        """Those that are known, each with whether its record is recent."""
        since = datetime.now(UTC).replace(tzinfo=None) - max_age
        return dict(self._db.execute(_AGES, {"dois": list(dois), "since": since}).fetchall())

    def add(self, fetched: Iterable[Any]) -> None:
        """Through the decoder and transforms of a load. A newer stored version stands."""
        texts = [json.dumps(record).encode() for record in fetched if isinstance(record, dict)]
        if not texts:
            return
        import polars as pl
        import pyarrow as pa

        from crossduck.staging.decoding.decode import decode_works
        from crossduck.transforms.cleaning.clean import work_doi
        from crossduck.transforms.works.flatten import flatten

        decoded = pl.DataFrame(decode_works(pa.array(texts, pa.binary())).table)
        named = decoded.with_columns(doi=work_doi(pl.col("DOI"))).drop_nulls("doi")
        frames, _ = flatten(named.unique("doi", keep="last"))
        self._db.register("frame", frames["works"].to_arrow())
        self._db.execute(f"""
            CREATE OR REPLACE TEMP TABLE arrived AS
            SELECT doi FROM frame ANTI JOIN temp.fetched_works USING (doi)
            ANTI JOIN {self._stored}.works AS stored ON stored.doi = frame.doi
                AND stored.indexed_at > frame.indexed_at AND NOT stored.is_partial""")
        for name, frame in frames.items():
            self._db.register("frame", frame.to_arrow())
            self._db.execute(
                f"INSERT INTO temp.fetched_{name} BY NAME FROM frame SEMI JOIN arrived USING (doi)"
            )

    def works(self, dois: Iterable[str]) -> dict[str, Work]:
        rows = self._db.execute(_WORKS, {"dois": list(dois)}).fetchall()
        names = [column[0] for column in self._db.description]
        return {row[0]: Work(**dict(zip(names, row, strict=True))) for row in rows}

    def titled(self, titles: list[tuple[int, str]], years: Iterable[int]) -> dict[int, list[str]]:
        """For each number, the works of those years with one of its titles. One scan for all."""
        values = {
            "numbers": [number for number, _ in titles],
            "texts": [text for _, text in titles],
            "years": list(years),
            "most": _MOST_NAMESAKES,
        }
        return dict(self._db.execute(_TITLED, values).fetchall()) if titles else {}

    def statuses(self, dois: Iterable[str]) -> dict[str, Status]:
        # Only a list of literals keeps the view from judging every work.
        listed = ", ".join(["NULL", *map(literal, dois)])
        found = records(self._db, f"FROM retractions WHERE doi IN ({listed})")
        return {row["doi"]: _status(row) for row in found}


def _views_behind(name: str) -> list[str]:
    """The view and those that it reads, in order of creation."""
    needed = [name]
    for view in reversed(VIEWS):
        is_read = any(re.search(rf"\b{view.name}\b", view_query(each)) for each in needed)
        if is_read and view.name not in needed:
            needed.insert(0, view.name)
    return needed


def _status(row: dict[str, Any]) -> Status:
    words = "Expression of concern" if row["status"] == "concern" else row["status"].capitalize()
    day = f" on {row['event_date']}" if row["event_date"] else ""
    notice = f", notice {row['notice_doi']}" if row["notice_doi"] not in (None, row["doi"]) else ""
    return Status(row["status"], f"{words}{day}{notice} (from {', '.join(row['sources'])}).")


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
