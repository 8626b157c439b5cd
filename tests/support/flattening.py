"""Decode and flatten records in memory, for tests that need no warehouse."""

import json

from crossduck.staging.decoding.decode import as_frame, decode_works
from crossduck.transforms.works.flatten import flatten


def flattened(*records):
    """The tables, and each odd value as (path, outcome). A record is a dict or its text."""
    texts = [(each if isinstance(each, str) else json.dumps(each)).encode() for each in records]
    decoded, odd_values, _ = decode_works(texts)
    frame = as_frame(decoded)
    tables, lost = flatten(frame.drop_nulls("doi"))
    noted = {(odd_value.path, odd_value.outcome) for _, odd_value in odd_values}
    return tables, noted | {(path, "dropped") for path in lost["path"]}


def rows_by_doi(tables):
    """For each DOI, its rows by table, without the DOI."""
    found = {}
    for name, frame in tables.items():
        for row in frame.iter_rows(named=True):
            row.pop("doi_raw", None)
            found.setdefault(row.pop("doi"), {}).setdefault(name, []).append(row)
    return found
