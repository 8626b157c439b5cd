"""The Retraction Watch database, as its CSV."""

from collections.abc import Iterator

from crossduck.core.settings import Limits
from crossduck.staging.files.byte_streams import HEAD, Stream
from crossduck.staging.files.records import Record
from crossduck.staging.files.retraction_csv import find_header, retraction_records
from crossduck.staging.kinds.declaration import Kind
from crossduck.transforms.registries.retraction_watch import (
    DATE_ORDER,
    date_order,
    flatten_retractions,
)
from crossduck.warehouse.tables.retraction_watch import RETRACTION_WATCH


def _read(stream: Stream, member: str, limits: Limits) -> Iterator[Record]:
    if header := find_header(stream.peek(HEAD)):
        yield from retraction_records(stream, header, member, limits, _with_date_order)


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
    recognises=find_header,
    read=_read,
)
