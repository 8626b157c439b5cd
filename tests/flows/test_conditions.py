"""A --where that looks beyond a work's own rows."""

from tests.support.common import query, work, write_lines
from tests.support.ror import organization, ror


def test_a_condition_sees_the_matches_of_names_that_the_warehouse_has_not_met(load, home, tmp_path):
    def by(doi, name):
        return work(doi, author=[{"family": "A", "affiliation": [{"name": name}]}])

    registry = [organization(1, "University of Quillford"), organization(2, "Lantern Institute")]
    load(write_lines(tmp_path / "v2.0-2026-01-01-ror-data.json", registry))
    load(
        by("10.5555/ours", "Dept. of Tides, Univ. of Quillford, UK"),
        by("10.5555/theirs", "Lantern Institute, UK"),
        where=f"doi IN (SELECT doi FROM affiliations WHERE ror_id = '{ror(1)}')",
    )
    assert query(home, "SELECT doi, ror_id FROM affiliations") == [("10.5555/ours", ror(1))]
