"""Sync on real records: through a failing stand-in, and on request from Crossref itself."""

import os

import pytest

import crossduck
from crossduck.core.settings import Feed, Settings
from crossduck.staging.feeds.feed_file import add_feed
from tests.support.common import data_tables, query, real_records
from tests.support.standin_index import Document

pytestmark = pytest.mark.usefixtures("prefect_server")


def newest_versions(records):
    """An index holds one version of each work: here the one that a load of them all keeps."""
    best = {}
    for record in records:
        document = Document.of(record)
        is_full = all(key in record for key in ("indexed", "deposited", "prefix", "source"))
        standing = (
            is_full,
            "indexed" in record and document.indexed,
            bool(record.get("reference")),
        )
        if document.doi not in best or standing >= best[document.doi][0]:
            best[document.doi] = standing, document
    return {doi: document for doi, (_, document) in best.items()}


@pytest.mark.real_data
def test_a_sync_through_random_failures_equals_a_load(
    home, standin, real_data, real_home, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_SYNC_WINDOW_WORKS", "4000")
    monkeypatch.setenv("CROSSDUCK_SYNC_PAGE_ROWS", "500")
    standin.documents = newest_versions(real_records(real_data))
    standin.rates, standin.interval_seconds = {"single": 10, "list": 3}, 0.1
    standin.overlap(lambda request: "cursor" in request.params)
    standin.fail_at_random(0.2, seed=2026)
    add_feed(home, "all", Feed(since="2000"))
    crossduck.sync(home=home.root)

    synced, loaded = data_tables(home, load_ids=False), data_tables(real_home, load_ids=False)
    assert len(synced.pop("feed_works")) == 20_012
    assert [name for name in synced if synced[name] != loaded[name]] == []
    assert sum(request.outcome != 200 for request in standin.requests) >= 8
    assert standin.violations == [] and standin.peak_concurrency > 1


@pytest.mark.live
@pytest.mark.skipif(
    os.environ.get("CROSSDUCK_TEST_LIVE") != "1", reason="CROSSDUCK_TEST_LIVE is not 1"
)
def test_a_small_feed_from_the_live_api(home, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_API_URL", Settings().api_url)
    monkeypatch.setenv("CROSSDUCK_MAILTO", os.environ.get("CROSSDUCK_TEST_MAILTO", ""))
    monkeypatch.setenv("CROSSDUCK_SYNC_PAGE_ROWS", "50")
    monkeypatch.setenv("CROSSDUCK_SYNC_WINDOW_WORKS", "200")
    add_feed(home, "j", Feed("issn:1386-7857,from-created-date:2024-11,until-created-date:2025-01"))
    (first,) = crossduck.sync(home=home.root)
    assert first.received >= first.expected > 50
    assert query(home, "SELECT count(*) FROM works") == [(first.counts["works_new"],)]
    (second,) = crossduck.sync(home=home.root)
    assert second.received < first.received
