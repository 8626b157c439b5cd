"""Settings that are out of all bounds, and who can read the file."""

import os
import stat
from pathlib import Path

import pytest

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.settings import Section, Settings, read_settings, settings_of_reader
from crossduck.core.settings_file import add_table, keep_secrets_private

NUMBERS = [
    (name, key)
    for name in Settings.__struct_fields__
    if isinstance(section := getattr(Settings(), name), Section)
    for key in section.__struct_fields__
    if type(getattr(section, key)) in (int, float)
]


@pytest.fixture
def write(home):
    home.root.mkdir()
    before = os.umask(0o022)
    yield home.settings_file.write_text
    os.umask(before)


def mode(home):
    return stat.S_IMODE(home.settings_file.stat().st_mode)


@pytest.mark.parametrize("value", ["inf", "-inf", "nan", "1e300", "9" * 30, '"Infinity"'])
def test_no_number_is_without_bounds_but_the_wait_for_a_lock(home, write, value):
    for section, key in NUMBERS:
        write(f"[{section}]\n{key} = {value}\n")
        if key == "lock_timeout_seconds" and value not in ("nan", "-inf"):
            assert read_settings(home).load.lock_timeout_seconds > 1e29
            continue
        with pytest.raises(UsageError, match=key):
            read_settings(home)


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 5000 + "]" * 5000,
        "a = " + "{a = " * 5000 + "1" + "}" * 5000,
        "feeds" + ".a" * 100_000 + " = 1",
        "[feeds" + ' . "a"' * 100_000 + "]",
        "feeds = {a" + ".a" * 100_000 + " = 1}",
    ],
    ids=range(5),
)
def test_deep_nesting_is_named(home, write, text):
    write(text)
    with pytest.raises(UsageError, match="nested too deeply"):
        read_settings(home)


def test_what_only_the_editor_cannot_follow_is_left_to_the_user(home, write):
    write("[feeds.a]\nquery = " + "[" * 300 + "]" * 300)
    assert read_settings(home).feeds["a"].fault
    with pytest.raises(CrossduckError, match="by hand"):
        add_table(home, "feeds", "b", {"query": "b"})


@pytest.mark.parametrize(
    ("before", "notify", "after"),
    [
        (None, "slack://A/B/C", 0o600),
        (0o664, ["${CHAT}", "json://host/secret"], 0o600),
        (0o640, "slack://A/B/C", 0o640),
        (None, "${CHAT}", 0o644),
        (0o600, "${CHAT}", 0o600),
    ],
)
def test_a_file_that_gets_a_secret_is_closed_to_others(home, write, before, notify, after):
    if before:
        write("")
        home.settings_file.chmod(before)
    add_table(home, "watches", "w", {"query": "FROM works", "notify": notify})
    assert mode(home) == after


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ('notify = "slack://A/B/C"', 0o600),
        ('api_url = "https://me:word@example.org"', 0o600),
        ('api_url = "https://example.org:8080"', 0o644),
    ],
)
def test_so_is_one_that_got_it_by_hand(home, write, text, after):
    write(text)
    keep_secrets_private(home)
    assert mode(home) == after


def test_a_reader_who_is_shut_out_of_the_file_gets_the_defaults(home, write, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    write("[api]\nattempts = 2")
    assert settings_of_reader(home).api.attempts == 2
    # No mode shuts out root, as whom the tests may run.
    monkeypatch.setattr(Path, "read_bytes", refuse)
    monkeypatch.setenv("CROSSDUCK_MAILTO", "me@example.org")
    found = settings_of_reader(home)
    assert (found.api, found.mailto) == (Settings().api, "me@example.org")
    with pytest.raises(PermissionError):
        read_settings(home)
