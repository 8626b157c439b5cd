"""UTF-16 and UTF-32, as Windows tools write them, turned into UTF-8."""

import codecs
import struct
from collections.abc import Iterator

import pyarrow as pa

from crossduck.core.text import WIDE, encoding_of
from crossduck.staging.files.byte_streams import FETCH_AGAIN, DamagedError, Stream


def as_utf8(stream: Stream) -> Stream:
    """Bytes that are no valid text stay invalid, so that the record holding them is caught."""
    encoding = encoding_of(stream.peek(64))
    return Stream(_transcode(stream, encoding)) if encoding in WIDE else stream


def is_utf8(text: bytes) -> bool:
    """Arrow checks five times faster than Python decodes."""
    bounds = pa.py_buffer(struct.pack("ii", 0, len(text)))
    try:
        pa.StringArray.from_buffers(1, bounds, pa.py_buffer(text)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _transcode(stream: Stream, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for block in stream.blocks():
            yield decoder.decode(block).encode(errors="surrogatepass")
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
    except UnicodeError:
        reason = f"the {encoding.upper()} text is cut off or corrupt; {FETCH_AGAIN}"
        raise DamagedError(reason) from None
