"""The one path from staged files to the tables, shared by load, fetch and sync."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import duckdb
from msgspec.structs import replace
from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.expectations import gate
from crossduck.flows.sharding import make_shards
from crossduck.flows.timing import timed
from crossduck.staging.files import damage
from crossduck.staging.raw_store import store_attachment, stored_path
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.history.journal_entry import Entry, LoadRequest, RawFile
from crossduck.warehouse.history.recording import (
    now,
    record_failure,
    recording,
    require_usable_home,
    was_loaded_before,
)
from crossduck.warehouse.merge import incoming, load_findings, merging
from crossduck.warehouse.merge.frame_filter import is_shard_condition
from crossduck.warehouse.merge.shard_files import Shard, discard_shards, read_parquet
from crossduck.warehouse.storage.writing import workspace

_AFTER_DAMAGE = (
    "Nothing was loaded. Run again with a sound copy, or with --skip-damaged to go on without "
    "it; the work done on other files is kept."
)


def ingest(
    home: Home,
    settings: Settings,
    request: LoadRequest,
    *,
    skip_damaged: bool = False,
    started_at: datetime | None = None,
) -> Entry:
    """Call it inside a flow. Raises GateBlockedError when the gate says no."""
    started_at = started_at or now()
    with home_lock(home):
        require_usable_home(home)
        suites = checked_suites(home, request.accept)
        by_shard = request.where if request.where and is_shard_condition(request.where) else None
        request, shards = _read_files(home, settings, request, by_shard, skip_damaged, started_at)
        with workspace(home, settings) as db:
            with timed("plan"):
                counts = incoming.gather(db, request.files, shards)
                selection = None if by_shard else _select(db, home, shards, request.where, counts)
                counts["records_kept"], repeated = load_findings.count_kept(db, shards)
            with timed("gate"):
                checks = gate.combine(check for shard in shards for check in shard.checks)
                checks += gate.check_user_suites(suites, partial(incoming.read_kept, db, shards))
            with timed("merge"), recording(db, home, settings, request, started_at) as entry:
                entry.counts, repeats = counts, was_loaded_before(db, request)
                entry.attachments = {"selection": selection} if selection else {}
                outcomes = merging.plan_merge(db, repeats=repeats)
                entry.checks = _gate(db, settings, entry, shards, checks, repeated)
                load_findings.record_findings(db, shards, entry.load_id)
                if failed := gate.blocking(entry.checks):
                    entry.status = "blocked"
                    entry.message = "Failed: " + ", ".join(check.check_name for check in failed)
                else:
                    entry.counts |= outcomes | _merge(db, shards, entry, repeats)
        # A blocked load keeps its shards for a rerun with --accept.
        if entry.status == "loaded":
            discard_shards(home, shards, harvested=request.harvest is not None)
    _announce(home, entry)
    return entry


def checked_suites(home: Home, accept: Sequence[str]) -> Sequence[gate.UserCheck]:
    suites = gate.read_user_suites(home.expectations)
    gate.validate_accept(accept, suites)
    return suites


def _read_files(
    home: Home,
    settings: Settings,
    request: LoadRequest,
    where: str | None,
    skip_damaged: bool,
    started_at: datetime,
) -> tuple[LoadRequest, list[Shard]]:
    harvested = request.harvest is not None
    shards, unread = make_shards(home, settings, request.files, where, harvested=harvested)
    damage.report_strays(damage.stray_members(request.files, unread))
    while unread.damaged:
        sound = damage.without_damage(request.files, unread)
        if not skip_damaged or not sound or sound == request.files:
            can_skip = sound and request.command == "load" and not skip_damaged
            next_step = _AFTER_DAMAGE if can_skip else "Nothing was loaded."
            message = damage.explain_damage(request.files, unread, next_step)
            record_failure(home, request, started_at, message)
            raise CrossduckError(message)
        left_out = damage.describe_damage(request.files, unread)
        for line in left_out:
            log.warning("Left out %s", line)
        # Cut again, as a damaged file's first records may sit in shards with sound ones.
        request = replace(request, files=sound, left_out=[*request.left_out, *left_out])
        shards, unread = make_shards(home, settings, request.files, where)
    return request, shards


def _select(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    shards: list[Shard],
    where: str | None,
    counts: dict[str, int],
) -> RawFile | None:
    """Apply a condition that might not give the same answer twice, and keep the answer."""
    if where is None:
        return None
    answer = home.scratch / "selection.parquet"
    incoming.select_works(db, shards, where, home, answer)
    selection = store_attachment(home, answer)
    counts["records_filtered"] += incoming.narrow(db, read_parquet([stored_path(home, selection)]))
    return selection


@task(name="gate", cache_policy=NO_CACHE, persist_result=False)
def _gate(
    db: duckdb.DuckDBPyConnection,
    settings: Settings,
    entry: Entry,
    shards: list[Shard],
    checks: list[CheckResult],
    repeated: list[str],
) -> list[CheckResult]:
    facts = load_findings.load_facts(db, shards, entry.counts, repeated)
    with timed("gate"):
        return gate.apply_accept(
            checks + gate.check_load(facts, settings.gate), entry.request.accept
        )


@task(name="merge", cache_policy=NO_CACHE, persist_result=False)
def _merge(
    db: duckdb.DuckDBPyConnection, shards: list[Shard], entry: Entry, repeats: bool
) -> dict[str, int]:
    return {"registry_rows_changed": merging.merge_load(db, shards, entry, repeats=repeats)}


def _announce(home: Home, entry: Entry) -> None:
    create_markdown_artifact(
        gate.as_markdown(entry.checks), "crossduck-checks", f"Checks of load {entry.load_id}"
    )
    report = gate.write_report(home, entry.load_id, entry.checks)
    if entry.status == "blocked":
        raise GateBlockedError(gate.explain_block(entry.checks, report))
    if report:
        log.warning("%s\nDetails: %s", gate.explain_warnings(entry.checks), report)
