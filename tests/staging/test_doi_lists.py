import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.staging.lists.doi_lists import find_doi_columns, wanted_from_column
from crossduck.staging.lists.doi_spellings import spellings
from tests.support.common import real_records

SICI = "10.1002/(sici)1097-0001(199601)1:2<3::aid-x4>3.0.co;2-#"
A, B, C = "10.5555/a", "10.5555/b", "10.5555/c"


@pytest.fixture
def read(tmp_path):
    def read(content, *columns):
        path = tmp_path / "list"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [entry for c in find_doi_columns(path, columns) for entry in wanted_from_column(c)]

    return read


def firsts(entries):
    return [entry.spellings[0] if entry.spellings else f"?{entry.given}" for entry in entries]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "typed",
    [
        "10.5555/A-b",
        " doi: 10.5555/a-b\u00a0",
        "DOI:10.5555 / a-b",
        "https://doi.org/10.5555/a-b",
        "http://dx.doi.org/10.5555%2Fa-b",
        "https://doi-org.proxy.example.edu/10.5555/a-b",
        "10.5555/a\u2010b\u200b",
        "10.5555/a- b",
        "10.5555/a-b;",
        "10.5555/a-b (retracted)",
    ],
)
def test_the_likeliest_spelling(typed):
    assert spellings(typed)[0] == "10.5555/a-b"


@pytest.mark.parametrize(
    ("typed", "tried"),
    [
        ("10.5555/a%3Cb%3E", ("10.5555/a<b>", "10.5555/a%3cb%3e")),
        ("Roe 2020. Mosses. doi:10.5555/a(1).", ("10.5555/a(1).", "10.5555/a(1)")),
        ("https://doi.org/10.5555/a?via=x", ("10.5555/a?via=x", A)),
        ("10.5555/x.1,2", ("10.5555/x.1,2",)),
        (SICI, (SICI,)),
        *((junk, ()) for junk in ["", "n/a", "10.5555", "10.5555/", "110.5555/a", "10.5/10"]),
    ],
)
def test_a_doubtful_repair_is_only_a_second_guess(typed, tried):
    assert spellings(typed) == tried


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"{A}\n\n{B}\r\n# {C}\n", [A, B]),
        (f"DOI\r{A}\r{B}\r", [A, B]),
        (f"not a doi\n{A}\nn/a\n", ["?not a doi", A, "?n/a"]),
        (f"{A}, {B}; doi:{C}", [A, B, C]),
        (f"{A},{B},{C}", [A, B, C]),
        (f"{A} {B}\n{C}\n", [A, B, C]),
        (f"{A},\n{B},\n{C}\n", [A, B, C]),
        ("10.5555/x.1,2\n", ["10.5555/x.1,2"]),
        (f"{A}\n10.5555/x.1,2\n{SICI}\n", [A, "10.5555/x.1,2", SICI]),
        ('doi\n"10.5555/x.1,2"\n', ["10.5555/x.1,2"]),
        ("doi\n10.5555/x.1,2\n10.5555/x.1,3\n", ["10.5555/x.1,2", "10.5555/x.1,3"]),
        (f"{SICI}\n{SICI}\n", [SICI, SICI]),
        (f"year;doi;note\n2020;{SICI};x\n", [SICI]),
        (f"doi,year\n10.5555/x.1,2,2020\n{A},2021\n", ["10.5555/x.1,2", A]),
        (f"sep=;\nMy list;;\n;;\nTitle;DOI;Year\nx, y;{A};2020\n;;\nz;{B};2021\n", [A, B]),
        (f"Works citing doi:{C}\ntitle,doi\nx,{A}\n", [A]),
        (f"title,doi\nx,pending\ny,\nz,{A}\ntitle,doi\nw,{B}\n", ["?pending", A, B]),
        (f'title,doi\n"two\nlines, {C}",{A}\nx,{B}\ny,{C}\n', [A, B, C]),
        (f'TI\tDI\n"Open quote\t{A}\n"Shut" it\t{B}\nx\t{C}\n', [A, B, C]),
        (f"| Title | DOI |\n| x | {A} |\n| y | {B} |\n", [A, B]),
        (f"DOI,Link\n{A},https://doi.org/{A}\n{B},\n", [A, B]),
        (f"Ferns and mosses,{A},2020\nLichens,{B},2021\n", [A, B]),
        (f"Roe, J. Mosses, 2. doi:{A}\nPoe, E. Ferns, 3. doi:{B}\n", [A, B]),
        (
            f"Roe, J. Mosses, https://doi.org/{A}\nPoe, E. Ferns, vol. 3, https://doi.org/{B}\n"
            f"Loe, K. Algae, vol. 1, no. 2, pp. 3-4, https://doi.org/{C}\n"
            "Moe, L. Fungi, vol. 2, no. 1, https://doi.org/10.5555/d\n",
            [A, B, C, "10.5555/d"],
        ),
    ],
)
def test_layouts(read, content, expected):
    assert firsts(read(content)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(read, encoding):
    entries = read(f"DOI\tTitre\n{A}\tÉté\n10.5555/é\t–\n".encode(encoding))
    assert [(entry.given, entry.place) for entry in entries] == [
        (A, "line 2"),
        ("10.5555/é", "line 3"),
    ]


def test_a_few_lines_that_may_be_a_table_are_tried_whole_first(read):
    assert [entry.spellings for entry in read(f"{A},2020\n{B},2021\n")] == [
        (f"{A},2020", A),
        (f"{B},2021", B),
    ]


def test_two_doi_columns_are_named_and_can_be_chosen(read):
    table = f"doi,cited doi\n{A},{B}\n"
    with pytest.raises(UsageError, match=r'"doi", "cited doi".*--column'):
        read(table)
    assert firsts(read(table, "Cited DOI")) == firsts(read(table, "2")) == [B]
    assert firsts(read(table, "doi", "2")) == [A, B]
    with pytest.raises(UsageError, match=r'no column "x".*"doi", "cited doi"'):
        read(table, "x")


def test_a_doi_outside_the_column_is_pointed_out(read, monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", lambda text, *values: warnings.append(text % values))
    assert firsts(read(f"doi,note\n{A},x\n{B},y\n")) == [A, B] and warnings == []
    assert firsts(read(f"doi,note\n{A},x\n,see {C}\n{B},y\n")) == [A, B]
    assert warnings == ['Rows with a DOI only outside the column "doi": 1, first in line 3.']


def test_a_workbook_is_searched_on_every_sheet(read):
    rows = [["Reading list"], [], [None, "Year", "DOI"], [None, 2020, A], [], [None, 2021, 7]]
    entries = read(workbook(Notes=[["none here"]], Works=rows))
    assert firsts(entries) == [A, "?7"]
    assert entries[0].place == "sheet Works, row 4"
    two = workbook(Old=[["DOI"], [A]], New=[["DOI"], [B]])
    with pytest.raises(UsageError, match='"Old!DOI", "New!DOI"'):
        read(two)
    assert firsts(read(two, "New!DOI")) == [B]
    assert firsts(read(two, "doi")) == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no DOIs"),
        (b"title,doi\nx,\n", "holds no DOIs"),
        (bytes(range(256)), "line 2 is no text"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected Excel"),
        (b"PK\x03\x04 cut off", "no readable xlsx"),
    ],
)
def test_an_unusable_file_is_refused(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.text('é ,;|\t"\n', max_size=6), st.text("a1.,;()<>#", max_size=6)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t|"),
)
def test_no_row_of_a_well_formed_table_is_lost(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("lists") / "list.csv"
    rows = [(title, f"10.5555/{suffix}z") for title, suffix in rows]
    with path.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, delimiter=separator).writerows([("Title", "DOI"), *rows])
    (column,) = find_doi_columns(path)
    assert firsts(wanted_from_column(column)) == [doi for _, doi in rows]


@pytest.mark.real_data
@pytest.mark.parametrize("form", ["{}\n", "https://doi.org/{}\r\n", "{}, "])
def test_every_real_doi_is_tried_as_registered(read, real_data, form):
    dois = sorted(
        {record["DOI"].lower() for record in real_records(real_data, ["varied.jsonl.gz"])}
    )
    entries = read("".join(map(form.format, dois)))
    assert len(entries) == len(dois) > 11_000
    assert [doi for doi, e in zip(dois, entries, strict=True) if doi not in e.spellings] == []
