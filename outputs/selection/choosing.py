"""From a selection to its works."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from crossduck.core.errors import CrossduckError, UsageError, gist
from crossduck.core.messages import log
from crossduck.outputs.selection import directories
from crossduck.outputs.selection.authors import find_author
from crossduck.outputs.selection.lookup import Found, find_all, kept
from crossduck.outputs.selection.request import Selection
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.where.condition import QUERY_ERRORS, bad_condition, checked_condition

SELECTED_WORKS = "selected_works"


@dataclass(frozen=True)
class Selected:
    # Such as "University of Leeds, 2020 to 2025"; empty when nothing has a name.
    title: str
    works: int
    # What each name was taken to mean, in sentences.
    notes: list[str]
    # The ROR ids that --institution stands for, sub-units included.
    institution_ids: list[str]
    # The same for each --funder, with its Funder Registry DOIs.
    funder_ids: list[Sequence[str]]
    # A temporary table with the one column doi.
    table: str = SELECTED_WORKS


def select_works(
    db: duckdb.DuckDBPyConnection, selection: Selection, *, allow_empty: bool = False
) -> Selected:
    """Makes `selected_works` on this connection, which may be read-only, and logs the notes.

    A name that is unknown, ambiguous or without works is refused even with `allow_empty`.
    """
    where = {} if selection.where is None else {"where": checked_condition(db, selection.where)}
    by_flag = {
        "institution": find_all(db, directories.INSTITUTIONS, selection.institution),
        "funder": find_all(db, directories.FUNDERS, selection.funder),
        "journal": find_all(db, directories.JOURNALS, selection.journal),
        "author": [find_author(db, text) for text in selection.author],
        "topic": [_topic(db, text) for text in selection.topic],
        "years": [_years(*span) for span in selection.year_spans()],
    }
    given = [found for found in by_flag.values() if found]
    conditions = {
        flag: f"({' OR '.join(each.condition for each in found)})"
        for flag, found in by_flag.items()
        if found
    } | where
    notes = [each.note for found in given for each in found if each.note]
    for note in notes:
        log.info("%s", note)
    try:
        db.execute(
            f"CREATE OR REPLACE TEMP TABLE {SELECTED_WORKS} AS "
            f"SELECT doi FROM works WHERE {' AND '.join(conditions.values()) or 'true'}"
        )
    except QUERY_ERRORS as error:
        raise bad_condition(str(error)) from None
    works = count(db, f"SELECT count(*) FROM {SELECTED_WORKS}")
    if selection and not works and not allow_empty:
        raise _nothing_matches(db, conditions)
    return Selected(
        ", ".join(_either([each.name for each in found]) for found in given),
        works,
        notes,
        [member for each in by_flag["institution"] for member in each.ids],
        [each.ids for each in by_flag["funder"]],
    )


def _topic(db: duckdb.DuckDBPyConnection, text: str) -> Found:
    if not any(map(str.isalnum, text)):
        raise UsageError(f"--topic {text!r} has no word. Give some, such as 'coral bleaching'.")
    try:
        condition = kept(db, f"SELECT doi FROM search({literal(text)}, all_words := true)")
    except duckdb.InvalidInputException as error:
        raise UsageError(f"--topic: {gist(error).partition(': ')[2]}.") from None
    return Found(text, condition)


def _years(first: int | None, last: int | None) -> Found:
    if first is None:
        return Found(f"up to {last}", f"plausible_year(published_year) <= {last}")
    if last is None:
        return Found(f"from {first}", f"plausible_year(published_year) >= {first}")
    name = str(first) if first == last else f"{first} to {last}"
    return Found(name, f"plausible_year(published_year) BETWEEN {first} AND {last}")


def _either(names: Sequence[str]) -> str:
    return " or ".join(dict.fromkeys(names))


def _nothing_matches(db: duckdb.DuckDBPyConnection, conditions: dict[str, str]) -> CrossduckError:
    if len(conditions) == 1:
        return CrossduckError(f"No work matches --{next(iter(conditions))}. Widen it.")
    counts = ", ".join(
        f"--{flag} {count(db, f'SELECT count(*) FROM works WHERE {condition}'):,}"
        for flag, condition in conditions.items()
    )
    return CrossduckError(
        f"No work matches all of the selection. Alone, each matches: {counts}. Widen or drop one."
    )
