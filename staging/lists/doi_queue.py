"""The entries that wait to be looked up, without repeats and on disk, however many they are."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from crossduck.staging.lists.doi_lists import Wanted


@dataclass(frozen=True)
class DoiQueue:
    _db: sqlite3.Connection
    size: int
    repeats: int

    def chunks(self, length: int) -> Iterator[list[Wanted]]:
        cursor = self._db.execute("SELECT entry FROM queue ORDER BY rowid")
        while rows := cursor.fetchmany(length):
            entries = (json.loads(entry) for (entry,) in rows)
            yield [Wanted(given, place, tuple(tried)) for given, place, tried in entries]


@contextmanager
def queued(entries: Iterable[Wanted]) -> Iterator[DoiQueue]:
    # A nameless SQLite database spills to a file that not even a kill leaves behind.
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE queue (identity TEXT UNIQUE, entry TEXT)")
        size = offered = 0
        for entry in entries:
            identity = json.dumps(entry.spellings[:1] or entry.given)
            row = identity, json.dumps(entry)
            size += db.execute("INSERT OR IGNORE INTO queue VALUES (?, ?)", row).rowcount
            offered += 1
        yield DoiQueue(db, size, repeats=offered - size)
