"""The gate's task: judge a whole load, beside the warehouse as it stands."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import duckdb
from prefect.artifacts import create_markdown_artifact

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.expectations import gate as checking
from crossduck.flows.derived import TRANSFORMS
from crossduck.flows.tasks.handover import Sharded, Verdict
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.raw_store import require_unchanged, store_attachment, stored_path
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.history.recording import recording, was_loaded_before
from crossduck.warehouse.merge import draft, incoming, load_findings, merging
from crossduck.warehouse.merge.selection import beside_warehouse, select_works
from crossduck.warehouse.merge.shard_files import discard_shards, read_parquet
from crossduck.warehouse.storage.writing import workspace


@step("gate {sharded.load.label}")
def gate(sharded: Sharded) -> Verdict:
    """A blocked load is journalled with its findings, and keeps its shards for --accept."""
    load = sharded.load
    try:
        require_unchanged(load.home, load.request.files, since=load.started_at)
    except CrossduckError:
        discard_shards(load.home, sharded.shards)
        raise
    with workspace(load.home, load.settings) as db:
        if draft.is_drafted(sharded.shards):
            draft.attach_draft(db, load.home)
        verdict = _judge(db, sharded)
        failed = checking.blocking(verdict.checks)
        log_counts(verdict.counts | {"checks": len(verdict.checks), "blocking": len(failed)})
        if not failed:
            return verdict
        with recording(db, load.home, load.settings, load.request, load.started_at) as entry:
            entry.status, entry.counts, entry.checks = "blocked", verdict.counts, verdict.checks
            entry.attachments = verdict.attachments
            entry.message = "Failed: " + ", ".join(check.check_name for check in failed)
            load_findings.record_findings(db, sharded.shards, entry.load_id)
    report = _publish(load.home, entry.load_id, verdict.checks)
    raise GateBlockedError(checking.explain_block(verdict.checks, report))


def checked_suites(
    home: Home, settings: Settings, accept: Sequence[str]
) -> Sequence[checking.UserCheck]:
    suites = checking.read_user_suites(home.expectations, settings.gate)
    checking.validate_accept(accept, suites)
    return suites


def announce(home: Home, load_id: int, checks: list[CheckResult]) -> None:
    if report := _publish(home, load_id, checks):
        log.warning("%s\nDetails: %s", checking.explain_warnings(checks), report)


def _judge(db: duckdb.DuckDBPyConnection, sharded: Sharded) -> Verdict:
    load, shards = sharded.load, sharded.shards
    with timed("plan"):
        counts = incoming.gather(db, load.request.files, shards)
        if selection := _select(db, sharded):
            chosen = read_parquet([stored_path(load.home, selection)])
            counts["records_filtered"] += incoming.narrow(db, chosen)
        counts["records_kept"], repeated = load_findings.count_kept(db, shards)
        with beside_warehouse(db, load.home):
            merging.plan_merge(db, repeats=was_loaded_before(db, load.request))
            facts = load_findings.load_facts(db, shards, counts, repeated)
    with timed("gate"):
        suites = checked_suites(load.home, load.settings, load.request.accept)
        checks = checking.kept_checks(db, shards)
        checks += checking.check_user_suites(suites, partial(incoming.read_kept, db, shards))
        checks += checking.check_load(facts, load.settings.gate)
    checks = checking.apply_accept(checks, load.request.accept)
    return Verdict(counts, checks, {"selection": selection} if selection else {})


def _select(db: duckdb.DuckDBPyConnection, sharded: Sharded) -> RawFile | None:
    """Apply a condition that might not give the same answer twice, and keep the answer."""
    if sharded.condition_left is None:
        return None
    home = sharded.load.home
    answer = home.scratch / "selection.parquet"
    select_works(db, sharded.shards, sharded.condition_left, home, answer, TRANSFORMS)
    return store_attachment(home, answer)


def _publish(home: Home, load_id: int, checks: list[CheckResult]) -> Path | None:
    markdown = checking.as_markdown(checks)
    create_markdown_artifact(markdown, "crossduck-checks", f"Checks of load {load_id}")
    return checking.write_report(home, load_id, checks)
