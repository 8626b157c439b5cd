"""The view `changes`, through loads, removals, undos, rebuilds and an upgrade."""

import pytest

from crossduck.flows.compact import compact
from tests.support.analytics import cites, update
from tests.support.common import indexed_on, query, work
from tests.support.history import assert_rebuild_agrees, drop, rebuild, undo, unpack, watch_file

A, B, C, D, NOTICE = (f"10.5555/{name}" for name in ("a", "b", "c", "d", "notice"))

pytestmark = pytest.mark.usefixtures("prefect_server")


def changes(home, load_id, columns="doi, change"):
    return query(home, f"SELECT {columns} FROM changes WHERE load_id = ? ORDER BY ALL", load_id)


def history(home):
    return query(home, "SELECT load_id, doi, change FROM changes ORDER BY ALL")


def test_edits_name_their_tables_and_a_citation_count_is_no_edit(load, home):
    cited = {"is_referenced_by_count": 1}
    load(work(A, subject=["Gone"], **cited), work(B, **cited), work(C, **cited), work(D))
    assert changes(home, 1) == [(doi, "new") for doi in (A, B, C, D)]
    assert query(home, "FROM ops.changes") == []

    later = {"indexed": indexed_on(1), "is_referenced_by_count": 3}
    load(
        work(A, reference=cites(B), **later),
        work(B, **later),
        work(C, title=["Other"], indexed=indexed_on(1), **cited),
        work(D, indexed=indexed_on(1)),
    )
    columns = "doi, change, tables, citations_gained"
    assert changes(home, 2, columns) == [
        (A, "metadata", ["work_references", "work_subjects"], 2),
        (B, "citation_count", ["works"], 2),
        (C, "metadata", ["works"], None),
    ]
    assert changes(home, 2, "DISTINCT loaded_at") == query(
        home, "SELECT finished_at FROM ops.loads WHERE load_id = 2"
    )
    undo(home, 2)
    assert changes(home, 3, columns) == [
        (*row[:3], row[3] and -2) for row in changes(home, 2, columns)
    ]


def test_a_status_changes_by_a_notice_a_watch_row_and_their_undoing(load, home, tmp_path):
    columns = "doi, change, previous_status, status"
    load(work(A), work(B), work(C, title=["RETRACTED: C"]))
    assert (C, "retracted") in changes(home, 1)
    load(work(NOTICE, update_to=update(A, "expression_of_concern")))
    assert changes(home, 2) == [(A, "concern"), (NOTICE, "new")]
    load(
        watch_file(
            tmp_path / "1.csv", (1, A, "Retraction"), (2, D, "Retraction"), (3, C, "Retraction")
        )
    )
    assert changes(home, 3, columns) == [
        (A, "retracted", "concern", "retracted"),
        (D, "retracted", None, "retracted"),
    ]
    undo(home, 3)
    assert changes(home, 4, columns) == [
        (A, "concern", "retracted", "concern"),
        (D, "reinstated", "retracted", None),
    ]
    drop(home, f"doi IN ('{C}', '{NOTICE}')")
    assert changes(home, 5) == [(A, "reinstated"), (C, "removed"), (NOTICE, "removed")]
    assert_rebuild_agrees(home)


def test_history_outlives_removal_undo_compaction_and_the_database(load, home):
    load(work(A), work(B))
    load(work(B, title=["Edited"], indexed=indexed_on(1)), work(C))
    drop(home, f"doi IN ('{A}', '{B}')")
    load(work(A))
    undo(home, 1)
    undo(home, 3)
    expected = [
        *((1, A, "new"), (1, B, "new"), (2, B, "metadata"), (2, C, "new")),
        *((3, A, "removed"), (3, B, "removed"), (4, A, "new"), (6, B, "new")),
    ]
    assert history(home) == expected
    assert_rebuild_agrees(home)
    compact(home)
    drop(home, f"doi = '{C}'")
    assert history(home) == [*expected, (8, C, "removed")]
    assert_rebuild_agrees(home)
    rebuild(home)
    assert history(home) == [*expected, (8, C, "removed")]


def test_a_home_of_format_1_has_what_its_journal_allows(home):
    unpack(home, 1)
    inferred = history(home)
    assert [row for row in inferred if row[0] > 1] == [
        *((4, C, "new"), (7, C, "removed")),
        *((8, "10.5555/synced", "new"), (9, "10.5555/fetched", "new")),
    ]
    assert len(changes(home, 1)) == 7
    undo(home, 8)
    upgrade = [row for row in history(home) if row[0] == 10]
    assert history(home) == [*inferred, *upgrade, (11, "10.5555/synced", "removed")]
    assert_rebuild_agrees(home)
