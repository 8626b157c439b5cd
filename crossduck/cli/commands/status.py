"""crossduck status."""

from typing import TYPE_CHECKING

import typer

from crossduck.api import home_to_read
from crossduck.cli import terminal
from crossduck.cli.commands.feeds import describe_feed
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.watches import describe_watches
from crossduck.cli.summary import describe_counts, describe_size
from crossduck.core.home import Home
from crossduck.core.messages import counted
from crossduck.warehouse.tables import REGISTRY_TABLES
from crossduck.warehouse.tables.ror import ROR_DUMP_URL

if TYPE_CHECKING:
    import duckdb

    from crossduck.warehouse.history.journal_entry import JournalEntry

_RECENT_LOADS = 5
_COUNTED = {
    "works": "work",
    "work_references": "reference",
    "work_contributors": "contributor",
    "work_funders": "funder row",
    "work_assertions": "assertion",
}


def status(home: HomeOption = None) -> None:
    """Show the warehouse, recent loads, feeds and watches. Exits 1 when any needs attention."""
    from contextlib import nullcontext

    from crossduck.core.settings import read_settings
    from crossduck.flows.scheduling.cron import next_due
    from crossduck.outputs.answers.feed_status import feed_statuses
    from crossduck.outputs.notify.feed_alerts import alert_problem
    from crossduck.warehouse.history.journal import require_database
    from crossduck.warehouse.storage.access import reading

    located = home_to_read(home)
    settings = read_settings(located)
    require_database(located)
    # Feeds have a state to report before anything has been loaded.
    is_empty = bool(settings.feeds or settings.watches) and not located.database.exists()
    with nullcontext() if is_empty else reading(located) as db:
        lines = _overview(located, db) if db else [f"Nothing is loaded in {located.root} yet."]
        stale = db and _staleness(located, db)
        feeds = feed_statuses(located, settings, db, next_due)
    if loads := _recent_loads(located):
        lines += ["", "Recent loads", *loads]
    if feeds:
        lines += ["", "Feeds", *map(describe_feed, feeds)]
    watches, has_watch_problem = describe_watches(located, settings)
    if watches:
        lines += ["", "Watches", *watches]
    if unsent := settings.notify and alert_problem(located):
        lines += ["", f"PROBLEM: {unsent}"]
    if stale:
        lines += ["", f"PROBLEM: {stale}"]
    terminal.result("\n".join(lines))
    if any(feed.problem for feed in feeds) or has_watch_problem or unsent or stale:
        raise typer.Exit(1)


def _overview(home: Home, db: "duckdb.DuckDBPyConnection") -> list[str]:
    from crossduck.outputs.answers.feed_status import suggested_since

    nouns = _COUNTED | {table.name: table.noun for table in REGISTRY_TABLES.values()}
    counts = ", ".join(f"(SELECT count(*) FROM {table})" for table in nouns)
    ((newest, version, *rows),) = db.execute(
        f"SELECT (SELECT max(indexed_at) FROM works), (SELECT version FROM ops.format), {counts}"
    ).fetchall()
    held = [counted(n, noun) for n, noun in zip(rows, nouns.values(), strict=True) if n]
    database = describe_size(home.database.stat().st_size)
    lines = [
        f"Warehouse  {home.database} ({database}, format {version})",
        f"raw/       {describe_size(home.raw_size())}",
        f"Holds      {', '.join(held) or 'no works'}",
    ]
    if newest:
        lines.append(f"Newest     indexed {newest:%Y-%m-%d %H:%M} UTC")
    if since := suggested_since(db):
        lines.append(f"To carry on from the loaded files, give a feed --since {since}")
    return lines + _about_ror(db)


def _staleness(home: Home, db: "duckdb.DuckDBPyConnection") -> str | None:
    from crossduck.warehouse.replays.staleness import older_cleaning, staleness_of

    stale, (works, rows) = staleness_of(db, home), older_cleaning(db)
    if not (works or rows or stale.rows):
        advice = "Derived tables are an earlier release's. Run `crossduck rebuild`."
        return advice if stale.derived_tables else None
    older = counted(works, "work") + (f" and {counted(rows, 'registry row')}" if rows else "")
    if stale.rows:
        return f"Older cleaning: {older}. Run `crossduck rebuild` to bring them up to date."
    return (
        f"Older cleaning: {older}, which the upgrade could not make again. Put back the files "
        "that `crossduck rebuild` names and run it, or load those records again."
    )


def _about_ror(db: "duckdb.DuckDBPyConnection") -> list[str]:
    ((is_loaded, affiliations, funders),) = db.execute(
        "SELECT EXISTS (FROM ror_records), "
        "(SELECT count(*) FROM work_affiliations WHERE ror_id IS NULL), "
        "(SELECT count(*) FROM work_funders WHERE ror_id IS NULL AND funder_doi IS NULL)"
    ).fetchall()
    if is_loaded:
        return []
    return [
        "ROR, the registry of organisations, is not loaded. It adds countries, and finds ids for "
        f"many of the {counted(affiliations, 'affiliation')} and {counted(funders, 'funder row')} "
        f"that have no id. Download its zip from {ROR_DUMP_URL} and `crossduck load` it."
    ]


def _recent_loads(home: Home) -> list[str]:
    """From the journal, which also has the loads that failed before reaching the database."""
    from crossduck.warehouse.history import journal

    entries = [journal.read_entry(home, i) for i in journal.entry_ids(home)[-_RECENT_LOADS:]]
    undone = {entry.undoes for entry in entries}
    return [
        f"  {entry.load_id:>4}  {entry.started_at:%Y-%m-%d %H:%M}  {entry.request.command:<7}  "
        f"{'undone' if entry.load_id in undone else entry.status:<7}  {_outcome(entry)}".rstrip()
        for entry in entries
    ]


def _outcome(entry: "JournalEntry") -> str:
    if entry.message:
        return entry.message.partition("\n")[0]
    warned = [check.check_name for check in entry.checks if not check.passed]
    warned += ["ops.loads.damaged_files"] if entry.request.left_out else []
    return describe_counts(entry.counts) + (f"; see {', '.join(warned)}" if warned else "")
