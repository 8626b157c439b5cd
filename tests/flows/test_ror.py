"""ROR and corrections through whole loads: the rows depend on what is loaded, not on when."""

from crossduck.core.home import Home
from crossduck.flows.compact import compact
from crossduck.flows.rebuild import rebuild_flow
from crossduck.flows.undo import undo_flow
from tests.support.common import indexed_on, query, run_cli, work, write_lines
from tests.support.reader import dumps, zipped
from tests.support.ror import author, in_schema_1, organization, ror

UNIVERSITY = organization(1, "University of Tidemouth", funder_ids=["501"])
HOSPITAL = organization(2, "Saltmarsh Hospital", types=["healthcare"], parents=[1])
GONE = organization(3, "Marlow Observatory")
# So that an edition without one record still holds 99 in 100.
OTHERS = [organization(n, f"Bureau {n}") for n in range(100, 198)]
COMPARED = (
    *("organizations", "affiliations", "funder_matches"),
    *("ops.name_matches", "ops.corrected_names"),
)


def published(folder, release, records):
    """As releases 1.45 to 1.74 are: both schemas, each as JSON and CSV."""
    name = f"{release}-ror-data"
    (folder / f"{name}.zip").write_bytes(
        zipped(
            (f"{name}_schema_v2.json", dumps(records, indent=4)),
            (f"{name}_schema_v2.csv", f"id,names.types.ror_display\n{ror(9)},Only Here\n".encode()),
            (f"{name}.json", dumps([in_schema_1(each) for each in records], indent=4)),
            (f"{name}.csv", f"id,name,types\n{ror(9)},Only Here,Other\n".encode()),
        )
    )
    return folder / f"{name}.zip"


def state(home):
    return {name: query(home, f"FROM {name} ORDER BY ALL") for name in COMPARED}


def test_any_order_of_loading_undoing_compacting_and_rebuilding_agrees(load, home, tmp_path):
    old = published(tmp_path, "v1.9-2022-09-01", [UNIVERSITY, GONE, *OTHERS])
    new = published(tmp_path, "v1.45-2024-04-11", [UNIVERSITY, HOSPITAL, *OTHERS])
    corrections = write_lines(tmp_path / "mine.csv", ["text,ror_id", f"The Shed,{ror(1)}", "Old,"])
    first = work("10.5555/a", author=author("Old", "Tidemouth Univ."), funder=[{"name": "Old"}])
    second = work(
        "10.5555/a",
        author=author("Saltmarsh Hospital", "Marlow Observatory", "The Shed"),
        funder=[{"name": "Univ. of Tidemouth"}],
        indexed=indexed_on(1),
    )
    links = "SELECT ror_id, source FROM affiliations ORDER BY position"

    load(new, corrections, first)
    before = state(home)
    assert query(home, links) == [(None, "corrected"), (ror(1), "matched")]
    changed = load(second)
    expected = state(home)
    assert query(home, links) == [(ror(2), "matched"), (None, None), (ror(1), "corrected")]
    assert query(home, "SELECT name, ror_id FROM funder_matches") == [
        ("Univ. of Tidemouth", ror(1))
    ]
    undo_flow(str(home.root), changed.load_id)
    assert state(home) == before

    other = Home(tmp_path / "other")
    load(second, old, home=other.root)
    with_old = state(other)
    assert query(other, links) == [(None, None), (ror(3), "matched"), (None, None)]
    last = load(new, corrections, home=other.root)
    assert state(other) == expected
    undo_flow(str(other.root), last.load_id)
    assert state(other) == with_old
    load(corrections, new, home=other.root)
    load(old, home=other.root)
    assert state(other) == expected
    compact(other)
    rebuild_flow(str(other.root))
    assert state(other) == expected
    assert "zenodo" not in run_cli(other, "status").stdout


def test_status_says_what_ror_would_add_and_where_to_get_it(load, home):
    load(work("10.5555/a", author=author("A", "B", ("C", ror(1))), funder=[{"name": "D"}]))
    status = " ".join(run_cli(home, "status").stdout.split())
    assert "2 affiliations and 1 funder row that have no id" in status
    assert "https://doi.org/10.5281/zenodo.6347574" in status
