"""Rows must not change unless the number of what makes them does, or older homes go stale.

After raising a number, run `python -m tests.test_numbers` to record the new rows.
"""

import csv
import gzip
import hashlib
import json
import os
from itertools import islice
from pathlib import Path

import pytest

from crossduck.warehouse.rules import RULES
from crossduck.warehouse.tables import REGISTRY_TABLES, WORK_TABLES
from crossduck.warehouse.tables.derived import DERIVED
from tests.support.analytics import warehouse_of, watch_row
from tests.support.common import EXAMPLES, real_records, work
from tests.support.ror import author, organization, ror

RECORDED = Path(__file__).with_name("numbers.json")
CASES = Path(__file__).with_name("warehouse") / "cases"


def own_warehouse():
    lines = [line for path in sorted(CASES.glob("*.jsonl")) for line in path.open(encoding="utf-8")]
    placed = author("Univ. of Tidemouth, UK", "The Shed")
    return warehouse_of(
        *real_records(EXAMPLES.parent, [EXAMPLES.name]),
        *map(json.loads, lines),
        work("10.5555/given-up"),
        work("10.5555/a", aliases=["10.5555/given-up"], author=placed, funder=[{"name": "Shed"}]),
        retraction_rows=[watch_row(1, "10.5555/a")],
        ror=[organization(1, "University of Tidemouth"), organization(2, "Bureau", parents=[1])],
        corrections={"The Shed": ror(2), "Shed": ror(2)},
    )


def real_warehouse(folder):
    works = [
        *islice(real_records(folder, ["varied.jsonl.gz"]), 0, None, 6),
        *islice(real_records(folder / "citations", ["economics.jsonl.gz"]), 1500),
    ]
    registry = json.loads(gzip.decompress((folder / "organisations/ror-v2.json.gz").read_bytes()))
    with (folder / "retraction-watch.csv").open(encoding="utf-8", newline="") as file:
        retraction_rows = list(csv.DictReader(file))
    funders = (folder / "funder-responses.jsonl").read_text(encoding="utf-8").splitlines()
    return warehouse_of(
        *{each["DOI"].lower(): each for each in works}.values(),
        retraction_rows=retraction_rows,
        funders=[json.loads(line)["message"] for line in funders],
        ror=registry[::10],
        may_be_odd=True,
    )


def outputs(db):
    """By table: the number that stands for its making, and a digest of its rows."""
    numbers = {table.name: [RULES] for table in (*WORK_TABLES, *REGISTRY_TABLES.values())}
    for each in DERIVED:
        inputs = [number for table in each.inputs for number in numbers.get(table.name, [])]
        numbers[each.table.name] = [each.code, sum(inputs)]
    # Statuses are history too: they are noted in `changes`.
    numbers["retractions"] = [RULES]
    found = {}
    for name, number in numbers.items():
        # A column that is null throughout is no change, nor is a score's last digit.
        rows = db.sql(f"FROM {name}").to_arrow_table().to_pylist()
        texts = sorted(
            repr([(k, _rounded(v)) for k, v in r.items() if v is not None]) for r in rows
        )
        if texts:
            found[name] = f"{number} {hashlib.sha256(repr(texts).encode()).hexdigest()[:12]}"
    return found


def _rounded(value):
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value


def unnumbered(found, recorded):
    """The tables whose rows differ although their numbers do not."""
    return [
        name
        for name in found.keys() & recorded.keys()
        if found[name] != recorded[name] and found[name][:-12] == recorded[name][:-12]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("records", ["own", "real"])
def test_rows_change_only_with_a_number(request, records):
    is_own = records == "own"
    found = outputs(
        own_warehouse() if is_own else real_warehouse(request.getfixturevalue("real_data"))
    )
    recorded = json.loads(RECORDED.read_text())[records]
    assert not unnumbered(found, recorded), "Raise RULES, or the code of the derived table."
    assert found == recorded, "Run `python -m tests.test_numbers`."


def main():
    warehouses = own_warehouse(), real_warehouse(Path(os.environ["CROSSDUCK_TEST_DATA"]))
    found = dict(zip(("own", "real"), map(outputs, warehouses), strict=True))
    recorded = json.loads(RECORDED.read_text())
    if names := [name for key in recorded for name in unnumbered(found[key], recorded[key])]:
        raise SystemExit(f"The rows of {', '.join(names)} changed. Raise their number first.")
    RECORDED.write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    main()
