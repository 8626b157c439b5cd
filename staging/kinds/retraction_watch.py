"""The Retraction Watch database, as its CSV."""

from collections.abc import Iterator

from crossduck.core.settings import Limits
from crossduck.staging.csv_rows import find_header
from crossduck.staging.kinds.declaration import Kind
from crossduck.staging.kinds.retraction_csv import is_header, retraction_records
from crossduck.staging.records import Record
from crossduck.transforms.registries.retraction_watch import (
    DATE_ORDER,
    date_order,
    flatten_retractions,
)
from crossduck.warehouse.tables.retraction_watch import RETRACTION_WATCH


def _read(text: str, member: str, limits: Limits) -> Iterator[Record]:
    return retraction_records(text, member, limits, _with_date_order)


def _with_date_order(dates: set[str]) -> dict[str, str]:
    """Carried by each record, so that its dates read the same in whatever shard it comes."""
    order = date_order(dates)
    return {DATE_ORDER: order} if order else {}


KIND = Kind(
    name="retraction",
    title="the Retraction Watch CSV",
    table=RETRACTION_WATCH,
    without_key="no usable Record ID",
    flatten=flatten_retractions,
    recognises=lambda head: find_header(head.decode(errors="replace"), is_header),
    read=_read,
)
