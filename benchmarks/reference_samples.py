"""Real reference lists and real prose, each in a half to tune on and a half to measure on."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LIST_LENGTH = 40
_SHORTEST_LIST = 8
_OWN_NUMBER = re.compile(r"^\W?\d{1,3}(?:[\].)]\s*|\s+|(?=[A-Z]))")


def json_lines(path: Path) -> list[Any]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def pdf_strings(data: Path, half: int) -> list[dict[str, str]]:
    """In the order of their articles, so that a list is mostly in one style."""
    rows = json_lines(data / "citations" / "strings.jsonl.gz")
    return rows[len(rows) // 2 :] if half else rows[: len(rows) // 2]


def pdf_lists(data: Path, half: int) -> list[list[str]]:
    """With the PDFs' line breaks."""
    texts = [row["reference"] for row in pdf_strings(data, half)]
    return [texts[start : start + LIST_LENGTH] for start in range(0, len(texts), LIST_LENGTH)]


def deposited(data: Path, half: int) -> tuple[list[list[str]], list[str]]:
    """The lists that publishers deposited wholly as text, in any field and style; and abstracts."""
    lists, abstracts = {}, []
    for work in _works(data):
        if zlib.crc32(work["DOI"].encode()) % 2 != half:
            continue
        texts = [each.get("unstructured", "") for each in work.get("reference", ())]
        if len(texts) >= _SHORTEST_LIST and all(texts):
            texts = [_OWN_NUMBER.sub("", " ".join(text.split())) for text in texts[:LIST_LENGTH]]
            lists[texts[0]] = texts
        if abstract := " ".join(re.sub("<[^<>]*>", " ", work.get("abstract", "")).split()):
            abstracts.append(abstract)
    return list(lists.values()), abstracts


def _works(data: Path) -> Iterator[Any]:
    for path in sorted((data / "sample-2024").glob("*.json.gz")):
        yield from json.loads(gzip.decompress(path.read_bytes()))["items"]
