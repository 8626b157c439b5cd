"""A replay loads into a home of its own, under work/, which shares raw/ with the first."""

import shutil

from crossduck.core.home import Home
from crossduck.warehouse.storage.file_swap import on_its_disk, remove_database


def open_second_home(home: Home, purpose: str) -> Home:
    """Its warehouse is kept from an earlier run only if that had the same `purpose`."""
    second, note = Home(home.replay), home.replay / "purpose"
    shutil.rmtree(second.scratch, ignore_errors=True)
    for folder in (second.scratch, second.shards):
        folder.mkdir(parents=True, exist_ok=True)
    database = on_its_disk(home, second.root / "crossref.duckdb")
    if database.parent != second.root:
        (second.root / "crossref.duckdb").unlink(missing_ok=True)
        (second.root / "crossref.duckdb").symlink_to(database)
    if not second.raw.is_symlink():
        # A copy of the home may have followed the link.
        shutil.rmtree(second.raw, ignore_errors=True)
        second.raw.symlink_to("../../raw")
    if not note.exists() or note.read_text() != purpose:
        remove_database(second.database)
        note.write_text(purpose)
    return second


def discard_second_home(home: Home) -> None:
    if not home.replay.exists():
        return
    database = Home(home.replay).database
    # Behind a link, its own draft and successor lie beside it.
    for path in (database, *database.parent.glob(f".{database.name}.*")):
        remove_database(path)
    shutil.rmtree(home.replay)
