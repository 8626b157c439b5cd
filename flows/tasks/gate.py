"""The gate's task: plan a whole load and judge it, beside the warehouse as it stands."""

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
from crossduck.flows.tasks.handover import Sharded
from crossduck.flows.tasks.planning import plan_load
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.flows.writing import planning
from crossduck.staging.raw_store import require_unchanged
from crossduck.warehouse.history.check_result import CheckResult, LoadFacts
from crossduck.warehouse.history.recording import (
    missed_entries,
    next_entry,
    recording,
    was_loaded_before,
)
from crossduck.warehouse.merge import incoming, load_findings
from crossduck.warehouse.merge.shard_files import discard_shards
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.tables import REGISTRY_TABLES


@step("gate {sharded.load.label}")
def gate(db: duckdb.DuckDBPyConnection, sharded: Sharded) -> Write:
    """A blocked load is journalled with its findings, and keeps its shards for --accept."""
    load, shards = sharded.load, sharded.shards
    try:
        require_unchanged(load.home, load.request.files, since=load.started_at)
    except CrossduckError:
        discard_shards(load.home, shards)
        raise
    entry = next_entry(load.home, load.request, load.started_at)
    write = Write(db, load.home, load.settings, entry, load.label, shards)
    with planning(write):
        missed_entries(db, load.home)
        with timed("plan"):
            repeats = was_loaded_before(db, load.request)
            facts = plan_load(write, sharded, repeats=repeats, replaceable=REGISTRY_TABLES)
        entry.checks = _judge(write, facts)
    failed = checking.blocking(entry.checks)
    log_counts(entry.counts | {"checks": len(entry.checks), "blocking": len(failed)})
    if not failed:
        return write
    entry.status, entry.registries, entry.replaced_registries = "blocked", [], []
    entry.counts = {name: n for name, n in entry.counts.items() if name.startswith("records_")}
    entry.message = "Failed: " + ", ".join(check.check_name for check in failed)
    with recording(db, load.home, load.settings, entry):
        load_findings.record_findings(db, shards, entry.load_id)
    report = _publish(load.home, entry.load_id, entry.checks)
    raise GateBlockedError(checking.explain_block(entry.checks, report))


def checked_suites(
    home: Home, settings: Settings, accept: Sequence[str]
) -> Sequence[checking.RunnableCheck]:
    suites = checking.read_user_suites(home.expectations, settings.gate)
    checking.validate_accept(accept, suites)
    return suites


def announce(home: Home, load_id: int, checks: list[CheckResult]) -> None:
    if report := _publish(home, load_id, checks):
        log.warning("%s\nDetails: %s", checking.explain_warnings(checks), report)


@timed("gate")
def _judge(write: Write, facts: LoadFacts) -> list[CheckResult]:
    db, accept = write.db, write.entry.request.accept
    suites = checked_suites(write.home, write.settings, accept)
    checks = checking.kept_checks(db, write.shards)
    checks += checking.check_user_suites(suites, partial(incoming.read_kept, db, write.shards))
    checks += checking.check_load(facts, write.settings.gate)
    return checking.apply_accept(checks, accept)


def _publish(home: Home, load_id: int, checks: list[CheckResult]) -> Path | None:
    markdown = checking.as_markdown(checks)
    create_markdown_artifact(markdown, "crossduck-checks", f"Checks of load {load_id}")
    return checking.write_report(home, load_id, checks)
