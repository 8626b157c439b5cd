"""A query's rows as a table, CSV or JSON, a batch at a time.

DuckDB turns each value into text, because Python cannot hold all of its values: year 294247,
nanoseconds, 38-digit decimals inside lists.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest
from textwrap import wrap

import duckdb
from rich.cells import cell_len, chop_cells

from crossduck.core.messages import printable
from crossduck.core.text import for_spreadsheet
from crossduck.warehouse.user_query import UserQuery, distinct_names

Row = Sequence[str | None]

_BATCH_ROWS = 1000
_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(.*\)")
_NESTED_TYPE = re.compile(r"(STRUCT|MAP|TUPLE).*|.*\]", re.DOTALL)
_STRING_OR_NON_FINITE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|-?(?:nan|inf(?:inity)?)', re.I)
_NOT_PLAIN_ASCII = re.compile("[^\x20-\x7e]")
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
# A longer value sticks out of its column, rather than padding every other row to its length.
_WIDEST_PADDING = 120
_NARROWEST_WRAP = 20


def json_text(db: duckdb.DuckDBPyConnection, query: UserQuery) -> Iterator[str]:
    keys = [json.dumps(name, ensure_ascii=False) + ":" for name in distinct_names(query.names)]
    opening = "[\n"
    for rows in _batches(db, query, _as_json):
        objects = (
            ",".join(key + _valid_json(value) for key, value in zip(keys, row, strict=True))
            for row in rows
        )
        yield opening + ",\n".join("{" + _escape_unsafe(members) + "}" for members in objects)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def csv_text(db: duckdb.DuckDBPyConnection, query: UserQuery, *, exact: bool) -> Iterator[str]:
    """Written here because Python's csv module cannot tell null from the empty string."""
    guarded = [not exact and not _NUMBER_TYPE.fullmatch(kind) for kind in query.types]
    nested = [index for index, kind in enumerate(query.types) if _NESTED_TYPE.fullmatch(kind)]

    def line(row: Row) -> str:
        cells = list(row)
        for index in nested:
            cells[index] = cells[index] and _valid_json(cells[index])
        # Readers skip a blank line, which is what a lone null would be.
        return (",".join(map(_csv_field, cells, guarded)) or '""') + "\n"

    header = ",".join(_csv_field(name, not exact) for name in distinct_names(query.names)) + "\n"
    for rows in _batches(db, query, _as_csv):
        yield header + "".join(map(line, rows))
        header = ""
    yield header


def table_text(db: duckdb.DuckDBPyConnection, query: UserQuery, width: int | None) -> Iterator[str]:
    """Every row and every character. Given a terminal's width, long values wrap."""
    if query.is_plan:
        for rows in _batches(db, query, _as_text):
            yield "".join(printable(row[-1] or "") + "\n" for row in rows)
        return
    names = [_shown(name) for name in query.names]
    is_number = [bool(_NUMBER_TYPE.fullmatch(kind)) for kind in query.types]
    batches = ([list(map(_shown, row)) for row in rows] for rows in _batches(db, query, _as_text))
    first = next(batches, [])
    wanted = [max(map(cell_len, column)) for column in zip(names, *first, strict=True)]
    widths = _fitted(wanted, width) if width else [min(each, _WIDEST_PADDING) for each in wanted]

    def line(row: Sequence[str]) -> str:
        if widths is None:
            margin = max(map(cell_len, names))
            pairs = zip(names, row, strict=True)
            return "".join(f"{_padded(name, margin)}  {cell}\n" for name, cell in pairs) + "\n"
        if not width:
            return "  ".join(map(_padded, row, widths, is_number)).rstrip(" ") + "\n"
        parts = zip_longest(*map(_wrapped, row, widths), fillvalue="")
        return "".join("  ".join(map(_padded, p, widths, is_number)).rstrip() + "\n" for p in parts)

    if widths is not None:
        yield line(names) + line(["-" * each for each in widths])
    count = 0
    for batch in chain([first], batches):
        count += len(batch)
        yield "".join(map(line, batch))
    if width:
        yield f"({count:,} {'row' if count == 1 else 'rows'})\n"


def _batches(
    db: duckdb.DuckDBPyConnection, query: UserQuery, as_text: Callable[[str, str], str]
) -> Iterator[Sequence[Row]]:
    values = ", ".join(as_text(f"#{number}", kind) for number, kind in enumerate(query.types, 1))
    db.execute(f"SELECT {values} FROM {query.source}")
    while rows := db.fetchmany(_BATCH_ROWS):
        yield rows


def _as_text(column: str, _kind: str) -> str:
    return f"{column}::VARCHAR"


def _as_json(column: str, kind: str) -> str:
    # Widened directly, the FLOAT 0.1 would print as 0.10000000149.
    value = f"{column}::VARCHAR::DOUBLE" if kind == "FLOAT" else column
    return f"to_json({value})::VARCHAR"


def _as_csv(column: str, kind: str) -> str:
    return (_as_json if _NESTED_TYPE.fullmatch(kind) else _as_text)(column, kind)


def _valid_json(value: str | None) -> str:
    """DuckDB writes NaN and Infinity, which JSON does not have."""
    if value is None:
        return "null"
    if value[0] == '"' or value[-1].isdigit():
        return value
    return _STRING_OR_NON_FINITE.sub(lambda found: found[1] or "null", value)


def _escape_unsafe(text: str) -> str:
    """What could steer a terminal becomes a JSON escape, which changes no value."""
    if text.isprintable():
        return text
    return _NOT_PLAIN_ASCII.sub(
        lambda c: c[0] if c[0].isprintable() else json.dumps(c[0])[1:-1], text
    )


def _csv_field(value: str | None, guarded: bool) -> str:
    if value is None:
        return ""
    if guarded:
        value = for_spreadsheet(value)
    if not value or _NEEDS_QUOTES.search(value):
        return '"' + value.replace('"', '""') + '"'
    return value


def _shown(value: str | None) -> str:
    return "NULL" if value is None else one_line(value)


def one_line(text: str) -> str:
    """A value cannot start a line of its own and pass for another row."""
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def _fitted(wanted: list[int], width: int) -> list[int] | None:
    """Narrow the widest columns until all fit; None when only one value a line is readable."""
    room = width - 2 * (len(wanted) - 1)
    for limit in range(max(width, _NARROWEST_WRAP), _NARROWEST_WRAP - 1, -1):
        widths = [max(1, min(each, limit)) for each in wanted]
        if sum(widths) <= room:
            return widths
    return None


def _wrapped(text: str, width: int) -> list[str]:
    # A narrow column holds numbers or codes. A longer one in a later batch sticks out whole.
    if cell_len(text) <= width or width < _NARROWEST_WRAP:
        return [text]
    return [part for line in wrap(text, width) for part in chop_cells(line, width)]


def _padded(text: str, width: int, to_right: bool = False) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if to_right else text + gap
