"""Row groups are joined when that pays, and no sooner."""

from tests.support.common import indexed_on, query, work


def row_groups(home):
    return query(home, "SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('works')")[0][
        0
    ]


def test_the_row_groups_of_small_loads_are_joined_every_tenth_load(load, home):
    for number in range(1, 10):
        load(work(f"10.5555/{number}"))
    assert row_groups(home) > 5
    load(work("10.5555/10"))
    assert row_groups(home) == 1


def test_replaced_rows_do_not_pile_up(load, home):
    for day in range(5):
        works = [work(f"10.5555/{n}", indexed=indexed_on(day), page=str(day)) for n in range(50)]
        load(*works[:10] if day else works)
    stored = query(home, "SELECT estimated_size FROM duckdb_tables() WHERE table_name = 'works'")
    assert stored[0][0] <= 60
