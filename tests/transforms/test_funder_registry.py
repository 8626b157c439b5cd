import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.transforms.registries.funder_registry import flatten_funders
from crossduck.warehouse.tables.funder_registry import FUNDER_REGISTRY


def test_a_sub_unit_knows_the_funders_above_it_but_not_its_siblings():
    record = {
        "id": "3",
        "name": " Division of\nMosses ",
        "alt-names": ["DoM", "", "DoM"],
        "location": "Iceland",
        "hierarchy": {"1": {"5": {"more": True}, "2": {"4": {}, "3": {"9": {}}}}},
        "descendants": ["9", "8"],
        "replaces": ["http://dx.doi.org/10.13039/7"],
        "replaced-by": [],
    }
    assert flatten_funders([record]).to_dicts() == [
        {
            "funder_doi": "10.13039/3",
            "name": "Division of Mosses",
            "alt_names": ["DoM"],
            "location": "Iceland",
            "parent_dois": ["10.13039/2"],
            "ancestor_dois": ["10.13039/2", "10.13039/1"],
            "descendant_dois": ["10.13039/8", "10.13039/9"],
            "replaces": ["10.13039/7"],
            "replaced_by": None,
        }
    ]


def test_a_joint_unit_has_both_parents():
    record = {"id": 3, "hierarchy": {"1": {"3": {}}, "2": {"3": {}}}}
    assert flatten_funders([record])["parent_dois"].to_list() == [["10.13039/1", "10.13039/2"]]


@pytest.mark.parametrize("funder_id", [None, "", "NSF", True, ["1"], "10.5555/1"])
def test_an_unusable_id_is_null(funder_id):
    assert flatten_funders([{"id": funder_id}])["funder_doi"].to_list() == [None]


KEYS = ["id", "uri", "name", "alt-names", "location", "hierarchy", "descendants", "replaces", "1"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["1", "\ud800", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=4,
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(st.sampled_from(KEYS), VALUES), max_size=3))
def test_any_records_give_one_row_each(records):
    frame = flatten_funders(records)
    assert frame.height == len(records)
    assert [*frame.columns, "load_id"] == FUNDER_REGISTRY.column_names


@pytest.mark.real_data
def test_real_responses(real_data):
    lines = (real_data / "funder-responses.jsonl").read_text().splitlines()
    records = [json.loads(line)["message"] for line in lines]
    rows = flatten_funders(records).to_dicts()
    assert [row["funder_doi"] for row in rows] == [f"10.13039/{r['id']}" for r in records]
    assert [len(row["descendant_dois"] or []) for row in rows] == [
        len(set(record["descendants"])) for record in records
    ]
    assert rows[0]["descendant_dois"] == ["10.13039/100012731"]
    assert rows[5]["replaces"] == ["10.13039/501100003043"]
    assert all(row["parent_dois"] is None for row in rows)
