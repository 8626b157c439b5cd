"""Documented limits at their value and just past it.

The size and nesting of a record, and the gate's thresholds, are tested beside their code.
"""

import gzip
import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from crossduck.core.errors import UsageError
from crossduck.core.settings import GateSettings, read_settings
from crossduck.expectations import gate
from crossduck.outputs.answers.feed_status import feed_statuses
from crossduck.staging.api.client import CrossrefClient, UnavailableError
from crossduck.staging.api.doi_batches import batches
from crossduck.staging.api.pacing import Pacer
from crossduck.staging.feeds.pending_downloads import PendingDownloads
from crossduck.staging.feeds.windows import Download, Window
from crossduck.staging.records import Stray
from crossduck.warehouse.harvests.lookups import cited_and_lacking
from tests.support.analytics import cites, warehouse_of
from tests.support.common import work
from tests.support.gate import failures, table
from tests.support.reader import WORKS, damage, lines, read, values


@pytest.mark.parametrize(
    ("key", "allowed", "refused"),
    [
        ("load.workers", 1, 0),
        ("load.shard_megabytes", 1000, 1000.1),
        ("load.shard_megabytes", 0.001, 0),
        ("load.database_megabytes", 256, 255),
        ("load.lock_timeout_seconds", 0, -0.1),
        ("gate.quarantined_records", 0, -1),
        ("gate.quarantined_share", 1, 1.01),
        ("gate.vanished_share", 0, -0.01),
        ("limits.record_megabytes", 0.001, 0),
        ("limits.nesting", 1, 0),
        ("limits.decompression_ratio", 1, 0),
        ("api.attempts", 1, 0),
        ("api.attempts", 100, 101),
        ("api.max_concurrency", 64, 65),
        ("sync.page_rows", 1000, 1001),
        ("sync.window_works", 1, 0),
        ("sync.overlap_hours", 8760, 8761),
        ("sync.overdue_hours", 0, -1),
    ],
)
def test_the_range_of_a_setting(home, key, allowed, refused):
    section, name = key.split(".")
    home.root.mkdir()
    home.settings_file.write_text(f"{key} = {allowed}")
    assert getattr(getattr(read_settings(home), section), name) == allowed
    home.settings_file.write_text(f"{key} = {refused}")
    with pytest.raises(UsageError, match=name):
        read_settings(home)


@pytest.mark.slow
def test_a_record_of_32_megabytes(tmp_path):
    def record(size):
        return b'{"DOI": "10.5555/a", "abstract": "'.ljust(size - 2, b"x") + b'"}\n'

    assert len(values(read(tmp_path, record((32 << 20) - 10)))) == 1
    assert "32 MB" in damage(read(tmp_path, record((32 << 20) + 10))).reason


def test_eight_layers_of_packing(tmp_path):
    data = lines(WORKS)
    for _ in range(8):
        data = gzip.compress(data)
    assert values(read(tmp_path, data)) == WORKS
    assert "more than 8 times" in damage(read(tmp_path, gzip.compress(data))).reason


def test_the_decompression_ratio_and_the_size_from_which_it_applies(tmp_path):
    def packed(size):
        return gzip.compress(lines(WORKS).ljust(size, b"\n"))

    assert values(read(tmp_path, packed(2 << 20), record_megabytes=1)) == WORKS
    data = packed((2 << 20) + 1)
    assert "500 times" in damage(read(tmp_path, data, record_megabytes=1)).reason
    ratio = (2 << 20) // len(data)
    assert values(read(tmp_path, data, record_megabytes=1, decompression_ratio=ratio + 1)) == WORKS
    assert damage(read(tmp_path, data, record_megabytes=1, decompression_ratio=ratio))


def test_nineteen_title_rows_above_the_retraction_watch_header(tmp_path):
    rows = b"Record ID,OriginalPaperDOI,RetractionNature\n1,10.5555/a,Retraction\n"
    assert len(values(read(tmp_path, b"Title\n" * 19 + rows, "a.csv"), "retraction")) == 1
    (skipped,) = read(tmp_path, b"Title\n" * 20 + rows, "a.csv")
    assert isinstance(skipped, Stray) and "without the header" in skipped.reason


def test_a_hundred_dois_in_a_request():
    dois = [f"10.5555/{number}" for number in range(101)]
    assert [len(batch) for batch in batches(dois[:100])] == [100]
    assert [len(batch) for batch in batches(dois)] == [100, 1]


@pytest.mark.parametrize(("days", "asked"), [(89.9, []), (90.1, ["10.5555/gone"])])
@pytest.mark.slow
def test_a_missing_doi_is_asked_for_again_after_90_days(days, asked):
    db = warehouse_of(work("10.5555/a", reference=cites("10.5555/gone")))
    then = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=days)
    row = "'work', '10.5555/gone', 'not_in_crossref', NULL, ?, 1"
    db.execute(f"INSERT INTO ops.lookups VALUES ({row})", [then])
    assert list(cited_and_lacking(db, "works", 1)) == asked


@pytest.fixture
def pauses(monkeypatch):
    """The client's pauses, noted and not taken."""
    noted = []
    monkeypatch.setattr(Pacer, "sleep", lambda _, seconds: noted.append(seconds))
    monkeypatch.setattr(Pacer, "pause_everyone", lambda _, seconds: None)
    return noted


def ask(home):
    with CrossrefClient(read_settings(home)) as client:
        return client.get("/works").status


def test_eight_attempts_with_pauses_of_at_most_a_minute(standin, home, pauses, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_API_BACKOFF_SECONDS", "10")
    standin.fail(503, times=7)
    assert ask(home) == 200
    assert 5 <= pauses[0] <= 10 and 30 <= max(pauses) <= 60
    standin.fail(503, times=8)
    with pytest.raises(UnavailableError, match="8 attempts"):
        ask(home)


def test_a_retry_after_of_15_minutes(standin, home, pauses):
    standin.retry_after = 900
    standin.fail(429, times=1)
    assert (ask(home), pauses) == (200, [900])
    standin.retry_after = 901
    standin.fail(429, times=1)
    with pytest.raises(UnavailableError, match="asks for a pause"):
        ask(home)


@pytest.mark.parametrize(("minutes", "is_overdue"), [(55, False), (65, True)])
def test_a_scheduled_run_may_be_an_hour_late(home, minutes, is_overdue):
    home.root.mkdir()
    home.settings_file.write_text('[feeds.a]\nfilter = "member:1"\ncron = "@daily"')
    due = datetime.now(UTC) - timedelta(minutes=minutes)
    (status,) = feed_statuses(home, read_settings(home), None, lambda *_: due)
    assert ("overdue" in (status.problem or "")) == is_overdue


def test_the_earliest_and_the_latest_year():
    latest = datetime.now(UTC).year + 2
    years = [999, 1000, latest, latest + 1]
    rows = [{"doi": f"10.5555/{year}", "published_year": year} for year in years]
    results, _ = gate.check_shard({"works": table("works", rows)}, GateSettings())
    found = failures(results)["impossible_published_year"].example_dois
    assert set(found) == {"10.5555/999", f"10.5555/{latest + 1}"}


@pytest.mark.parametrize(("hours", "kept"), [(47.9, 1), (48.1, 0)])
def test_a_downloaded_window_is_kept_for_two_days(home, hours, kept):
    pending = PendingDownloads(home, "a", "sync")
    pending.put(Download([Window(0, 10, 0, 0, is_complete=True, is_settled=True)]))
    (note,) = home.root.rglob("*.json")
    os.utime(note, (time.time() - hours * 3600,) * 2)
    assert len(pending.usable()) == kept
