"""The Retraction Watch database, as its CSV."""

from collections.abc import Iterator

from crossduck.core.settings import Limits
from crossduck.staging.files.byte_streams import HEAD, Stream
from crossduck.staging.files.records import Record
from crossduck.staging.files.retraction_csv import find_header, retraction_records
from crossduck.staging.kinds.declaration import Kind
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from crossduck.warehouse.tables.retraction_watch import RETRACTION_WATCH


def _read(stream: Stream, member: str, limits: Limits) -> Iterator[Record]:
    if header := find_header(stream.peek(HEAD)):
        yield from retraction_records(stream, header, member, limits)


KIND = Kind(
    name="retraction",
    title="the Retraction Watch CSV",
    table=RETRACTION_WATCH,
    without_key="no usable Record ID",
    flatten=flatten_retractions,
    recognises=find_header,
    read=_read,
)
