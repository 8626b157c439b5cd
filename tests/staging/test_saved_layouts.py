"""Works that other programs saved in shapes of their own are refused by name."""

import json
from pathlib import Path

import pandas as pd
import pytest

import crossduck
from crossduck.core.settings import Limits
from crossduck.flows.rebuild import rebuild_flow
from crossduck.staging.decoding.saved_layouts import saved_layout
from crossduck.staging.files.reader import FileReader, read_records
from tests.support.common import REAL_SETS, data_tables, query
from tests.support.reader import damage, dumps, lines

CASES = Path(__file__).with_name("layouts")
CLEAN = [json.loads(line) for line in (CASES / "clean.jsonl").read_text().splitlines()]


def refusal(path):
    return damage(FileReader(path, path.name, Limits(), refuses_saved_layouts=True).read()).reason


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("csl.json", "CSL-JSON"),
        ("keyed-by-doi.json", "keyed by DOI"),
        ("mongoexport.jsonl", "MongoDB"),
        ("pandas-columns.json", "column by column"),
        ("pandas-normalized.jsonl", "'issued.date-parts'"),
        ("rcrossref.json", "rcrossref"),
        ("wrapped.jsonl", "'metadata'"),
    ],
)
def test_each_case_is_refused_by_name(name, named):
    assert named in refusal(CASES / name)


def normalized(records, separator):
    frame = pd.json_normalize(records, sep=separator)
    return frame.to_json(orient="records", lines=True).encode()


OTHER_SPELLINGS = {
    **{f"flattened {s}": normalized(CLEAN, s) for s in ("_", "__", "/", "-", ":", " > ")},
    "flattened responses": normalized([{"DOI": w["DOI"], "message": w} for w in CLEAN], "."),
    "snake case": lines({k.replace("-", "_"): v for k, v in w.items()} for w in CLEAN),
    **{
        f"wrapped in {key}": lines({doi: w["DOI"], key: w} for w in CLEAN)
        for doi, key in [("doi", "data"), ("DOI", "message"), ("id", "_source"), ("DOI", "source")]
    },
    "wrapped twice": lines({"DOI": w["DOI"], "response": {"body": w}} for w in CLEAN),
    "wrapped as text": lines({"DOI": w["DOI"], "json": json.dumps(w)} for w in CLEAN),
    "under another list": dumps({"results": CLEAN}),
    "lists of columns": dumps(pd.DataFrame(CLEAN).to_dict("list")),
    **{o: pd.DataFrame(CLEAN).to_json(orient=o).encode() for o in ("index", "table")},
    "values as text": lines(w | {"author": repr(w["author"])} for w in CLEAN),
    "mongodb dates": lines(w | {"indexed": {"date-time": {"$date": "2025"}}} for w in CLEAN),
    "csl book": dumps([{"id": "x", "DOI": "10.5555/b", "type": "book", "title": "Voles"}]),
}


@pytest.mark.parametrize("spelling", OTHER_SPELLINGS)
def test_other_spellings_are_refused(tmp_path, spelling):
    (path := tmp_path / "saved.json").write_bytes(OTHER_SPELLINGS[spelling])
    assert "not Crossref's own JSON" in refusal(path)


@pytest.mark.parametrize(
    "record",
    [
        {"DOI": "10.5555/a"},
        {key: CLEAN[0][key] for key in ("DOI", "title", "issued")},
        CLEAN[0] | {"_id": {"$oid": "01"}, "doi": "10.5555/a", "my_notes": {"DOI": "10.5555/b"}},
        CLEAN[0] | {"title": "One, not a list", "new-field": [{"DOI": "10.5555/b", "type": "x"}]},
        CLEAN[0] | {"title": ['{"$numberInt": 1}'], "abstract": '[{"literal": 1}]'},
        json.loads(pd.DataFrame([CLEAN[0], {}]).to_json(orient="records"))[0],
    ],
)
def test_records_that_are_cut_down_annotated_or_merely_odd_pass(record):
    assert saved_layout(dumps(record)) is None


@pytest.mark.real_data
def test_no_real_work_is_taken_for_a_saved_layout(real_data):
    paths = [real_data / name for name in REAL_SETS]
    for path in (file for p in paths for file in (p.iterdir() if p.is_dir() else [p])):
        assert not any(saved_layout(r.text) for r in read_records(path, path.name, Limits()))


def test_csl_never_replaces_a_good_record(load, home):
    load(CASES / "csl-original.jsonl")
    with pytest.raises(crossduck.CrossduckError, match="CSL-JSON"):
        load(CASES / "csl.json", where="type = 'journal-article'")
    assert load(*CLEAN, *json.loads((CASES / "csl.json").read_text())).counts["works_new"] == 2
    ((reason,),) = query(home, "SELECT reason FROM ops.quarantine")
    assert "CSL-JSON" in reason
    assert query(home, "SELECT DISTINCT type FROM works") == [("journal-article",)]
    tables = data_tables(home)
    rebuild_flow(str(home.root))
    assert data_tables(home) == tables
