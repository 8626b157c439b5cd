"""The text of a CSV that format 1 or 2 loaded. Their journals name no encoding."""

import re

from crossduck.core.text import WIDE, encoding_of

_LINE_THAT_IS_NO_UTF8 = re.compile("(?<![^\r\n])[^\r\n\udc80-\udcff]*+[\udc80-\udcff][^\r\n]*")


def unjournalled_text(data: bytes) -> str:
    """They took broken bytes, and files in which only some lines are UTF-8, so this never fails."""
    if (encoding := encoding_of(data)) in WIDE:
        return data.decode(encoding, "replace")
    text = data.decode("utf-8-sig", "surrogateescape")
    encoding = encoding_of(_bytes("\n".join(_LINE_THAT_IS_NO_UTF8.findall(text))))
    return _LINE_THAT_IS_NO_UTF8.sub(lambda line: _bytes(line[0]).decode(encoding, "replace"), text)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
