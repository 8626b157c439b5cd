"""The digests that tell a work's versions apart."""

import polars as pl

from crossduck.transforms.works.versions import describe_versions, hasher_version
from tests.support.common import work
from tests.support.flattening import flattened


def test_a_digest_follows_the_rows_of_its_own_work_alone():
    references = [
        [{"volume": "1"}],
        [{"issue": "1"}],
        [{"volume": "1", "issue": "2"}],
        [{"volume": "2", "issue": "1"}],
        [{"volume": "1"}, {"volume": "2"}],
        [{"volume": "2"}, {"volume": "1"}],
    ]
    tables, _ = flattened(*(work(f"10.5555/{n}", reference=r) for n, r in enumerate(references)))

    def digest(doi):
        """As if all were versions of one work."""
        own = {name: tables[name].filter(doi=doi) for name in ("works", "work_references")}
        own["works"] = tables["works"].head(1)
        own = {name: rows.with_columns(doi=pl.lit("10.5555/0")) for name, rows in own.items()}
        return describe_versions(own)["content_hash"].item()

    digests = [digest(doi) for doi in tables["works"]["doi"]]
    assert len(set(digests)) == len(references)
    assert describe_versions(tables)["content_hash"][0] == digests[0]


def test_another_way_to_hash_is_another_version(monkeypatch):
    today, hash_rows = hasher_version(), pl.DataFrame.hash_rows
    assert hasher_version.__wrapped__() == today
    monkeypatch.setattr(pl.DataFrame, "hash_rows", lambda rows, seed: hash_rows(rows, seed + 1))
    assert hasher_version.__wrapped__() != today
