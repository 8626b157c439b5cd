"""Settings from crossduck.toml and the environment, which beats the file."""

import os
import re
import tomllib
from datetime import date
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.text import as_text

# As good as no limit, and still fit for a clock, a size in bytes or a column of integers.
_MOST = 10**9
Count = Annotated[int, Meta(ge=0, le=_MOST * _MOST)]
Positive = Annotated[int, Meta(ge=1, le=_MOST)]
Amount = Annotated[float, Meta(gt=0, le=_MOST)]
Seconds = Annotated[float, Meta(ge=0, le=_MOST)]
Share = Annotated[float, Meta(ge=0, le=1)]

_PASTED = {"\xa0": "a no-break space", "[“”‘’]": "curly quotes", "```": "a Markdown fence"}
# Parsing a key takes time and memory by the square of its parts.
_KEY_OF_MANY_PARTS = re.compile(
    r"""(?m)(?:^|[{,\[])[ \t]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){50}"""
)
# Where messages go, in Apprise's notation.
Addresses = str | list[str] | None


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error: a threshold that is silently ignored protects nobody."""


class LoadSettings(Section, frozen=True):
    # Unless they are set, these three follow the machine. See core.machine.
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    shard_megabytes: Annotated[float, Meta(gt=0, le=1000)] | None = None
    database_megabytes: Annotated[int, Meta(ge=256, le=_MOST)] | None = None
    draft_megabytes: Amount = 256
    lock_timeout_seconds: Annotated[float, Meta(ge=0)] = 600
    dask_scheduler: str | None = None


class GateSettings(Section, frozen=True):
    quarantined_records: Count = 10
    quarantined_share: Share = 0.01
    replaced_works: Count = 100
    vanished_share: Share = 0.5
    earliest_year: Annotated[int, Meta(ge=-9999, le=9999)] = 1000
    years_ahead: Annotated[int, Meta(ge=0, le=9999)] = 2


class DeriveSettings(Section, frozen=True):
    match_references: bool = True


class Limits(Section, frozen=True):
    record_megabytes: Amount = 32
    nesting: Positive = 64
    decompression_ratio: Positive = 500


class ApiSettings(Section, frozen=True):
    attempts: Annotated[int, Meta(ge=1, le=100)] = 8
    backoff_seconds: Seconds = 0.5
    timeout_seconds: Amount = 90
    max_concurrency: Annotated[int, Meta(ge=1, le=64)] = 6


class SyncSettings(Section, frozen=True):
    page_rows: Annotated[int, Meta(ge=1, le=1000)] = 1000
    window_works: Positive = 10_000
    overlap_hours: Annotated[float, Meta(gt=0, le=8760)] = 3
    overdue_hours: Annotated[float, Meta(ge=0, le=8760)] = 1
    gap_after_syncs: Positive = 3
    gap_retry_syncs: Positive = 5


class Feed(Section, frozen=True):
    filter: str | None = None
    query: str | None = None
    since: str | None = None
    cron: str | None = None
    export: str | None = None
    field_query: list[str] = []
    where: str | None = None


class UnreadableFeed(Feed, frozen=True):
    """It fails whenever it is synced, and stops nothing else."""

    fault: str = ""


class Watch(Section, frozen=True):
    query: str
    notify: Addresses = None


class Settings(Section, frozen=True):
    mailto: str | None = None
    api_url: str = "https://api.crossref.org"
    notify: Addresses = None
    load: LoadSettings = LoadSettings()
    gate: GateSettings = GateSettings()
    derive: DeriveSettings = DeriveSettings()
    limits: Limits = Limits()
    api: ApiSettings = ApiSettings()
    sync: SyncSettings = SyncSettings()
    feeds: dict[str, Feed] = {}
    watches: dict[str, Watch] = {}


class _Feeds(msgspec.Struct):
    feeds: dict[str, dict[str, Any]] = {}


def read_settings(home: Home) -> Settings:
    """The Plus token is no setting: it stays in the environment, out of every flow parameter."""
    return _settings_in(read_settings_text(home), home)


def settings_of_reader(home: Home) -> Settings:
    """A file with a secret is its owner's alone, and others may still read the warehouse."""
    try:
        return read_settings(home)
    except PermissionError:
        return _settings_in("", home)


def _settings_in(text: str, home: Home) -> Settings:
    try:
        if _KEY_OF_MANY_PARTS.search(text):
            raise RecursionError
        values = tomllib.loads(text)
        feeds = msgspec.convert(values, _Feeds).feeds
        values.pop("feeds", None)
        msgspec.convert(values, Settings, strict=False)
    except tomllib.TOMLDecodeError as error:
        # What a copy from a web page or a word processor brings along, and is hard to see.
        found = [name for sign, name in _PASTED.items() if re.search(sign, text)]
        hint = f" It holds {' and '.join(found)}." if found else ""
        raise UsageError(
            f"{home.settings_file}: {error}.{hint} Correct it and run again."
        ) from None
    except RecursionError:
        raise UsageError(
            f"{home.settings_file} is nested too deeply. Correct it and run again."
        ) from None
    except ValueError as error:
        raise UsageError(f"{home.settings_file}: {error}. Correct it and run again.") from None
    for variable, section, key in _variables():
        if value := os.environ.get(variable):
            (values.setdefault(section, {}) if section else values)[key] = value
            try:
                msgspec.convert(values, Settings, strict=False)
            except msgspec.ValidationError as error:
                raise UsageError(f"{variable}: {error}. Correct or unset it.") from None
    return msgspec.structs.replace(
        msgspec.convert(values, Settings, strict=False),
        feeds={name: _read_feed(home, name, keys) for name, keys in feeds.items()},
    )


def read_settings_text(home: Home) -> str:
    path = home.settings_file
    text = as_text(path.read_bytes(), path) if path.exists() else ""
    return re.sub("\r(?!\n)", "\n", text)


def _read_feed(home: Home, name: str, keys: dict[str, Any]) -> Feed:
    # Without quotes, TOML reads `since = 2026-03-01` as a date and `since = 2026` as a number.
    if isinstance(keys.get("since"), date | int):
        keys["since"] = str(keys["since"]).replace("+00:00", "Z")
    try:
        return msgspec.convert(keys, Feed, strict=False)
    except msgspec.ValidationError as error:
        fault = f"{home.settings_file}, feed {name}: {error}. Correct it and run again."
        # It keeps its schedule, so that the failure is reported.
        cron = keys.get("cron")
        return UnreadableFeed(cron=cron if isinstance(cron, str) else None, fault=fault)


def _variables() -> list[tuple[str, str | None, str]]:
    """CROSSDUCK_MAILTO for a top-level key, CROSSDUCK_LOAD_WORKERS for a key in a section."""
    found: list[tuple[str, str | None, str]] = []
    for field in msgspec.structs.fields(Settings):
        default: Any = field.default
        if isinstance(default, Section):
            found += [
                (f"CROSSDUCK_{field.name}_{key}".upper(), field.name, key)
                for key in default.__struct_fields__
            ]
        elif field.name not in ("feeds", "watches"):
            found.append((f"CROSSDUCK_{field.name}".upper(), None, field.name))
    return found
