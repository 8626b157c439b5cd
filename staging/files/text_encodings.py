"""JSON is UTF-8, or else UTF-16 or UTF-32 as Windows tools write it."""

import codecs
import struct
from collections.abc import Iterator

import pyarrow as pa

from crossduck.staging.files.byte_streams import Stream
from crossduck.staging.limits import FETCH_AGAIN, DamagedError


def as_utf8(stream: Stream, encoding: str) -> Iterator[bytes]:
    """Half a surrogate pair stays invalid, so that only the record holding it is set aside."""
    try:
        for text in codecs.iterdecode(stream.blocks(), encoding, "surrogatepass"):
            yield text.encode(errors="surrogatepass")
    except UnicodeError:
        reason = f"the {encoding.upper()} text is cut off or corrupt; {FETCH_AGAIN}"
        raise DamagedError(reason) from None


def is_utf8(text: memoryview) -> bool:
    """Arrow checks five times faster than Python decodes."""
    bounds = pa.py_buffer(struct.pack("ii", 0, len(text)))
    try:
        pa.StringArray.from_buffers(1, bounds, pa.py_buffer(text)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
