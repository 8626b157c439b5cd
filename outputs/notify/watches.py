"""Watches: adding and removing them, running them after a load, and how they stand."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from crossduck.core.errors import CrossduckError, UsageError, gist
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Settings, Watch, read_settings
from crossduck.core.settings_file import add_table, editing, remove_table, require_new_name
from crossduck.outputs.notify.sending import check_addresses, deliver
from crossduck.outputs.notify.watch_rows import has_baseline, look
from crossduck.outputs.notify.watch_state import news_file, read_state, save_state, watch_folder

_NO_ADDRESS = "It has no address. Give it one with --notify, or set `notify` in crossduck.toml."


def add_watch(home: Home, name: str, watch: Watch) -> None:
    require_new_name(home, "watch", name, ())
    if not (addresses := watch.notify or read_settings(home).notify):
        raise UsageError(_NO_ADDRESS)
    unset = check_addresses(addresses)
    values = {key: value for key, value in msgspec.structs.asdict(watch).items() if value}
    with editing(home):
        require_new_name(home, "watch", name, read_settings(home).watches)
        shutil.rmtree(watch_folder(home, name), ignore_errors=True)
        try:
            look(home, name, watch.query)
        except CrossduckError as error:
            shutil.rmtree(watch_folder(home, name), ignore_errors=True)
            raise type(error)(f"The watch was not added. {error}") from None
        add_table(home, "watches", name, values)
    for variable in unset:
        log.warning("%s is not set here. Set it wherever crossduck loads or syncs.", variable)


def remove_watch(home: Home, name: str) -> None:
    _require_watch(home, name)
    with editing(home):
        remove_table(home, "watches", name)
        shutil.rmtree(watch_folder(home, name), ignore_errors=True)


def rows_of_message(home: Home, name: str, number: int | None) -> Path:
    """The file with all the rows of a message, by default the latest."""
    _require_watch(home, name)
    latest = read_state(home, name).messages
    file = news_file(home, name, number or latest)
    if (number or 0) > latest or not file.exists():
        raise CrossduckError(f"Watch {name} has no such message. It has had {latest}.")
    return file


def take_baselines(home: Home, settings: Settings) -> None:
    """Before a load, for a watch that was written or changed by hand: the load's rows are news."""
    for name, watch in settings.watches.items():
        # The look after the load reports a fault.
        with suppress(CrossduckError, OSError):
            if not has_baseline(home, name, watch.query, read_state(home, name)):
                look(home, name, watch.query)


def run_watch(home: Home, settings: Settings, name: str) -> int:
    """Look for new rows, and send them and all that waits. Needs the home's lock."""
    try:
        with _problem_noted(home, name, "query_problem"):
            return look(home, name, settings.watches[name].query)
    finally:
        send_waiting(home, settings, name)


def send_waiting(home: Home, settings: Settings, name: str) -> None:
    state = read_state(home, name)
    if not state.outbox:
        return
    with _problem_noted(home, name, "delivery_problem"):
        if not (addresses := settings.watches[name].notify or settings.notify):
            raise CrossduckError(_NO_ADDRESS)
        state.delivery_problem = None
        deliver(state.outbox, addresses, lambda: save_state(home, name, state))


@contextmanager
def _problem_noted(home: Home, name: str, field: str) -> Iterator[None]:
    try:
        yield
    except (CrossduckError, OSError) as error:
        with suppress(OSError):
            state = read_state(home, name)
            setattr(state, field, gist(error))
            save_state(home, name, state)
        raise


def _require_watch(home: Home, name: str) -> None:
    if name not in read_settings(home).watches:
        raise UsageError(f"There is no watch called {name!r}. `crossduck watch list` names them.")
