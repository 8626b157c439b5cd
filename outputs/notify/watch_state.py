"""What a watch has seen and has yet to send. It is kept in files, so no rebuild repeats it."""

from datetime import datetime
from pathlib import Path

import msgspec

from crossduck.core.durable import write_atomically
from crossduck.core.home import Home
from crossduck.core.settings_file import path_for_name
from crossduck.outputs.notify.message import Message


class WatchState(msgspec.Struct, omit_defaults=True):
    """Saved in one write, so that a row is never seen without its message being in the outbox."""

    # The query whose last result is in the file `seen`. None before the first.
    query: str | None = None
    seen: str | None = None
    checked_at: datetime | None = None
    # How many there have been.
    messages: int = 0
    outbox: list[Message] = []
    query_problem: str | None = None
    delivery_problem: str | None = None

    @property
    def problems(self) -> list[str]:
        found = []
        if self.query_problem:
            found.append(f"Its query fails: {self.query_problem}. Correct it in crossduck.toml.")
        if self.outbox and self.delivery_problem:
            found.append(f"{self.delivery_problem}. The next load or sync tries again.")
        return found


def watch_folder(home: Home, name: str) -> Path:
    return path_for_name(home.root / "notify", name, "watch")


def news_file(home: Home, name: str, message: int) -> Path:
    return watch_folder(home, name) / f"message-{message}.parquet"


def read_state(home: Home, name: str) -> WatchState:
    try:
        saved = (watch_folder(home, name) / "state.json").read_bytes()
        return msgspec.json.decode(saved, type=WatchState)
    except (FileNotFoundError, msgspec.DecodeError):
        return WatchState()


def save_state(home: Home, name: str, state: WatchState) -> None:
    write_atomically(watch_folder(home, name) / "state.json", msgspec.json.encode(state))
