"""How a kind of input is declared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from crossduck.core.settings import Limits
from crossduck.staging.records import Record
from crossduck.warehouse.tables import Table

# Each record given to `flatten` has the name of its file or archive member under this key.
FILE_NAME = "crossduck:file-name"


@dataclass(frozen=True)
class Kind:
    name: str
    # For messages, such as "the Retraction Watch CSV".
    title: str
    # A record is one row of it, and the table's key is the record's.
    table: Table
    # Why a record without that key is quarantined.
    without_key: str
    # One row for each record, in order, with the table's columns but load_id. It never raises: a
    # record of no use gets a null key. None for works, which fill many tables.
    flatten: Callable[[list[dict[str, Any]]], pl.DataFrame] | None
    # The message-type of Crossref's responses that hold one such record.
    message_type: str | None = None
    # Whether a file of its own begins with these bytes, unpacked.
    recognises: Callable[[bytes], object] | None = None
    # The records of such a file, given its text, member name and limits. None when it is JSON.
    read: Callable[[str, str, Limits], Iterator[Record]] | None = None
