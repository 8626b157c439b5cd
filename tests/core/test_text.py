"""Bytes to text, as editors and spreadsheets save it."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.core.errors import UsageError
from crossduck.core.settings import read_settings
from crossduck.core.text import FORMULA_START, WIDE, as_text, for_spreadsheet

ACCENTS = "äöüßéèçñøåšžœÉÖ€–’“”…°µ\xa0"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", *WIDE])
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(ACCENTS), min_size=1, max_size=4), st.sampled_from(["", "\r\n"]))
def test_a_short_text_reads_as_it_was_written(encoding, accents, ending):
    text = "10.5555/" + "a".join(accents) + ending
    assert as_text(text.encode(encoding), "a") == text


@pytest.mark.parametrize("above", [0, 30_000])
@pytest.mark.parametrize(
    ("name", "encoding", "word"),
    [
        ("Uniwersytet Łódzki", "windows-1250", "Łódzki"),
        ("Vysoké učení technické v Brně", "windows-1250", "Vysoké"),
        ("Московский университет", "windows-1251", "Московский"),
        ("Universidad de A Coruña", "windows-1252", "Coruña"),
    ],
)
def test_a_windows_encoding_is_named_with_a_word(tmp_path, caplog, above, name, encoding, word):
    text = "text,ror_id\n" + "Plain University,none\n" * above + f"{name},none\n"
    assert as_text(text.encode(), tmp_path) == text
    assert not caplog.text
    assert as_text(text.encode(encoding), tmp_path) == text
    assert f'{tmp_path} was read as {encoding.title()}, which gives "{word}"' in caplog.text


def test_a_named_encoding_is_taken_strictly():
    assert as_text("東京大学".encode("shift_jis"), "a", "Shift-JIS") == "東京大学"
    assert as_text("é".encode("utf-8-sig"), "a", "utf8") == "é"
    with pytest.raises(UsageError, match="a: line 2 is no text in UTF-8"):
        as_text(b"one\ntw\xf6", "a", "utf-8")


@pytest.mark.parametrize("name", ["klingon", "base64", "", "a\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(UsageError, match="not known"):
        as_text(b"a", "a", name)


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
