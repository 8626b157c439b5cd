"""Every command first brings a home of an earlier release up to date, if it can.

Finding that nothing is due is cheap. What an upgrade needs is imported only then.
"""

import os
from datetime import timedelta

from filelock import FileLock

from crossduck.core.errors import CrossduckError, explain_storage_failure, gist
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.warehouse.history import journal
from crossduck.warehouse.replays.staleness import Staleness, staleness_of
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.storage.access import is_held_for_writing, reading

# A command that only reads does not start a longer upgrade.
LONGEST_WAIT = timedelta(minutes=10)


def upgrade_before_writing(home: Home, hasher: int | None = None) -> None:
    """Call it before taking the home's lock. `hasher` is for a command that compares digests."""
    if is_held_for_writing(home) and _last_rules(home) == RULES:
        # A load can do all but its merge meanwhile.
        return
    stale = _staleness(home, hasher)
    if stale.rows and (lack := _lack_of_room(home)):
        log.warning("%s", _left_stale(lack))
    elif stale.rows:
        _remake_rows(home, hasher)
    if stale:
        _update_in_place(home)


def upgrade_before_reading(home: Home) -> Home:
    """If it cannot be done here and now, the command answers from the held rows, and says so."""
    if not (stale := _staleness(home)):
        return home
    try:
        if not (reason := _obstacle(home, stale)):
            if stale.rows:
                _remake_rows(home, None)
            _update_in_place(home)
    except Exception as error:
        if not (
            cause := error if isinstance(error, CrossduckError) else explain_storage_failure(error)
        ):
            raise
        reason = gist(cause)
    if reason and (stale.rows or stale.derived_tables):
        log.warning("%s", _left_stale(reason))
    return home


def _obstacle(home: Home, stale: Staleness) -> str | None:
    if not all(os.access(path, os.W_OK) for path in (home.root, home.database, home.journal)):
        return "the home is read-only"
    if (stale.rows or stale.derived_tables) and (wait := _expected_time(home)) > LONGEST_WAIT:
        return f"that would take about {_in_words(wait)}"
    if stale.rows and (lack := _lack_of_room(home)):
        return lack
    return None if _wait_for_turn(home) else "another command is working in the home"


def _wait_for_turn(home: Home) -> bool:
    """A writer upgrades first, and may then go on for hours. So wait for either."""
    lock = FileLock(home.lock_file, is_singleton=True)
    for _ in range(LONGEST_WAIT.seconds):
        try:
            with lock.acquire(timeout=1):
                return True
        except TimeoutError:
            if not _staleness(home):
                return True
    return False


def _remake_rows(home: Home, hasher: int | None) -> None:
    from crossduck.flows.runtime.startup import ready_to_load

    # A warning, so that a program which has not set up logging is told why connect() waits.
    log.warning(
        "An earlier release cleaned the rows in %s. Making them again from raw/, which should "
        "take about %s. It can be stopped, and goes on at the next command.",
        *(home.root, _in_words(_expected_time(home))),
    )
    with ready_to_load(home):
        from crossduck.flows.upgrade import upgrade_flow

        upgrade_flow(str(home.root), hasher)


def _update_in_place(home: Home) -> None:
    """New descriptions and views remake nothing, and a derived table's new code only that table."""
    stale = _staleness(home)
    if not (stale.declarations or stale.derived_tables):
        return
    from crossduck.flows.writing import migrate_home, remake_derived

    with home_lock(home):
        settings = read_settings(home)
        migrate_home(home, settings)
        if _staleness(home).derived_tables:
            remake_derived(home, settings)


def _staleness(home: Home, hasher: int | None = None) -> Staleness:
    if not home.database.exists():
        return Staleness()
    with reading(home) as db:
        return staleness_of(db, home, hasher)


def _last_rules(home: Home) -> int:
    ids = journal.entry_ids(home)
    return journal.read_entry(home, ids[-1]).rules if ids else RULES


def _lack_of_room(home: Home) -> str | None:
    from crossduck.staging.room import lack_of_room_to_replay

    return lack_of_room_to_replay(home, [])


def _expected_time(home: Home) -> timedelta:
    from crossduck.staging.room import time_to_replay

    try:
        return time_to_replay(journal.standing_entries(journal.read_entries(home)))
    except CrossduckError:
        # The upgrade will say what is wrong with the journal.
        return timedelta()


def _left_stale(reason: str) -> str:
    return (
        f"An earlier release made these rows, and they were not brought up to date: {reason}. "
        "Run `crossduck rebuild` to do it."
    )


def _in_words(wait: timedelta) -> str:
    seconds = wait.total_seconds()
    if seconds < 120:
        return f"{max(10, round(seconds, -1)):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
