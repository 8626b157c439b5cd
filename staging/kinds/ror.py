"""ROR's data dump: the JSON in its zip, in schema 1 or 2."""

import re
from typing import Any

import polars as pl

from crossduck.staging.kinds.declaration import FILE_NAME, Kind
from crossduck.transforms.registries.ror import flatten_ror
from crossduck.warehouse.tables.ror import ROR_RECORDS

_ROR_ID = re.compile(rb'"id"\s*:\s*"https:\\?/\\?/ror\.org')
_ONLY_ROR = re.compile(rb'"(names|acronyms)"\s*:')
# Works hold ROR ids too, and a page of ROR's search must not replace the whole registry.
_NOT_THE_DUMP = re.compile(rb'"(DOI|id-type|number_of_results)"\s*:')


def _recognises(head: bytes) -> bool:
    return bool(_ONLY_ROR.search(head) and _ROR_ID.search(head) and not _NOT_THE_DUMP.search(head))


def _flatten(records: list[dict[str, Any]]) -> pl.DataFrame:
    return flatten_ror(records, (record[FILE_NAME] for record in records))


KIND = Kind(
    name="ror",
    title="ROR's data dump",
    table=ROR_RECORDS,
    without_key="no usable ROR id and name",
    flatten=_flatten,
    recognises=_recognises,
)
