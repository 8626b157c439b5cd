"""Workbooks whose few cells lie far apart."""

import io
import zipfile

import openpyxl
import pytest

from crossduck.core.errors import UsageError
from crossduck.staging.lists.bibliographies import wanted_from_file
from tests.support.reader import zipped


def places(path, cells, last_row=b"999"):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for place, value in cells.items():
        book.active[place] = value
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        parts = [(name, archive.read(name)) for name in archive.namelist()]
    path.write_bytes(
        zipped(
            *(
                (n, data.replace(b'999"', last_row + b'"')) if "sheet1" in n else (n, data)
                for n, data in parts
            )
        )
    )
    return [wanted.place for wanted in wanted_from_file(path)]


def test_the_last_row_and_column_of_excel_are_read(tmp_path):
    cells = {"A1": "DOI", "XFD1": "note", "A999": "10.5555/a"}
    assert places(tmp_path / "a", cells, b"1048576") == ["sheet Sheet, row 1048576"]


@pytest.mark.parametrize("row", [b"1048577", b"2000000000"])
def test_a_row_that_excel_does_not_have_is_refused(tmp_path, row):
    with pytest.raises(UsageError, match="far below or beside"):
        places(tmp_path / "a", {"A1": "DOI", "A999": "10.5555/a"}, row)


def test_a_sheet_that_is_nearly_all_gap_is_refused(tmp_path):
    with pytest.raises(UsageError, match="far below or beside"):
        places(tmp_path / "a", {f"XFD{row}": "10.5555/a" for row in range(1, 900)})
