"""Bytes to text, as editors and spreadsheets save it."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.core.errors import UsageError
from crossduck.core.settings import read_settings
from crossduck.core.text import FORMULA_START, WIDE, as_text, for_spreadsheet, is_mostly_windows

ACCENTS = "äöüßéèçñøåšžœÉÖ€–’“”…°µ\xa0"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(ACCENTS), min_size=1, max_size=4), st.sampled_from(["", "\r\n"]))
def test_a_short_text_reads_as_it_was_written(encoding, accents, ending):
    text = "10.5555/" + "a".join(accents) + ending
    assert as_text(text.encode(encoding)) == text


def test_an_accent_far_down_is_seen():
    text = "10.5555/a\n" * 30_000 + "Müller\n"
    assert as_text(text.encode("cp1252")) == as_text(text.encode()) == text


def test_lines_pasted_together_from_two_encodings():
    assert as_text("Böll\n".encode("utf-8-sig") + "Été\n".encode("cp1252")) == "Böll\nÉté\n"


def test_most_lines_decide():
    windows, modern = "Böll\n".encode("cp1252"), "Böll\n".encode()
    assert is_mostly_windows([b"plain\n"] * 500 + [modern, windows, windows])
    assert not is_mostly_windows([windows, modern])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_the_settings_file(home, encoding):
    home.root.mkdir(exist_ok=True)
    home.settings_file.write_text('[feeds.a]\nquery = "Müller"\n', encoding)
    assert read_settings(home).feeds["a"].query == "Müller"


@pytest.mark.parametrize(
    ("cell", "guarded"),
    [
        *((f"{sign}1", f"'{sign}1") for sign in "=+-@＝＋－＠"),
        (' "=1', "' \"=1"),
        ("\u3000＝1", "'\u3000＝1"),
        ("a;=1;-2\t@3\n+4", "a;'=1;'-2\t'@3\n'+4"),
        ("a=1, b-c; d", "a=1, b-c; d"),
        ("", ""),
    ],
)
def test_no_cell_starts_a_formula_in_python_or_in_sql(cell, guarded):
    assert for_spreadsheet(cell) == guarded
    in_sql = duckdb.execute(r"SELECT regexp_replace(?, ?, '\1''\2', 'g')", [cell, FORMULA_START])
    assert in_sql.fetchall() == [(guarded,)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_settings_file_with_any_line_ending(home, ending):
    home.root.mkdir()
    home.settings_file.write_bytes(f"# Mine{ending}[load]{ending}workers = 5{ending}".encode())
    assert read_settings(home).load.workers == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [('mailto =\xa0"a"', "no-break space"), ("mailto = “a”", "curly"), ("```toml\n```", "fence")],
)
def test_what_pasting_did_to_the_settings_is_named(home, text, cause):
    home.root.mkdir()
    home.settings_file.write_bytes(text.encode())
    with pytest.raises(UsageError, match=f"line 1.*{cause}"):
        read_settings(home)
