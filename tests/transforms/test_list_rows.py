"""Lists become rows, however their items lie in memory."""

import polars as pl

from crossduck.transforms.works.columns import list_rows

LISTS = pl.DataFrame({"doi": [*"abcde"], "items": [["x", None, "y"], ["hidden"], None, [], ["z"]]})


def test_items_behind_a_null_list_shift_no_row():
    items = pl.when(pl.col("doi") != "b").then("items")
    assert list_rows(LISTS, items, "doi").rows() == [("a", "x", 1), ("a", "y", 3), ("e", "z", 1)]


def test_slices_and_chunks_give_their_own_items():
    frame = pl.concat([LISTS[4:], LISTS[1:3]], rechunk=False)
    assert list_rows(frame, pl.col("items"), "doi").rows() == [("e", "z", 1), ("b", "hidden", 1)]
    assert list_rows(LISTS[:0], pl.col("items"), "doi").is_empty()
