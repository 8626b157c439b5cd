"""A user's corrections to rows of the table of that name."""

import unicodedata
from typing import Any

import polars as pl

from crossduck.transforms.works.columns import frame_schema
from crossduck.warehouse.tables.ror import CORRECTIONS


def text_key(text: str) -> str:
    """What survives a spreadsheet. derived/names.py does the same in SQL."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split()).lstrip("' ")
    # Letter by letter, as DuckDB lowers: Python alone knows of the final sigma and the dot of İ.
    return "".join(letter.lower()[0] for letter in spaced)


def flatten_corrections(records: list[dict[str, Any]]) -> pl.DataFrame:
    rows = [
        {
            "text_key": text_key(record.get("text", "")) or None,
            "text": record.get("text"),
            "ror_ids": record.get("ror_ids") or None,
        }
        for record in records
    ]
    return pl.DataFrame(rows, schema=frame_schema(CORRECTIONS))
