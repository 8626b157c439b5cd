"""Lists of DOIs, as people type them and as spreadsheets and citation databases save them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi, spellings, split_dois
from crossduck.staging.lists.list_files import Row, Sheet, has_doi_heading, read_sheets
from crossduck.staging.lists.running_text.reference_lists import is_references_heading

# Below this many rows, "10.5555/x.1,2" on every line may be a list of DOIs and no table.
_ROWS_THAT_PROVE_A_TABLE = 20
_LONGEST_PREAMBLE = 1000
_LONGEST_TITLE = 5


class NoDoisError(UsageError):
    """The file is readable, but nothing in it looks like a DOI."""


class Wanted(NamedTuple):
    """One entry of a list."""

    given: str
    # Where it stands, such as "line 3".
    place: str
    # The DOIs to try, in order; none when the entry is no DOI.
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class DoiColumn:
    sheet: Sheet
    index: int
    # The row of headings; number 0 when there is none.
    header: Row
    rows: int
    filled: int
    # Cells that are a DOI, and cells that hold one somewhere.
    dois: int
    mentions: int

    @property
    def heading(self) -> str:
        return _cell(self.header[1], self.index)

    @property
    def label(self) -> str:
        name = self.heading or str(self.index + 1)
        return f"{self.sheet.name}!{name}" if self.sheet.name else name


def wanted_from_arguments(arguments: Iterable[str]) -> Iterator[Wanted]:
    for number, argument in enumerate(arguments, 1):
        for piece in split_dois(argument.strip()):
            yield Wanted(piece, f"argument {number}", spellings(piece))


def find_doi_columns(
    path: Path, names: Sequence[str] = (), encoding: str | None = None
) -> list[DoiColumn]:
    """The columns that `names` pick by heading or number, or else the one that holds DOIs."""
    columns = [column for sheet in read_sheets(path, encoding) for column in _survey(sheet)]
    if names:
        return [column for name in names for column in _named(path, columns, name)]
    candidates = [each for each in columns if each.heading == "DOI" and _is_zoteros(each)] or [
        column
        for column in columns
        if column.dois * 2 >= column.filled > 0
        or (column.mentions and "doi" in column.heading.lower())
    ]
    candidates = candidates or [column for column in columns if column.mentions]
    if not candidates:
        raise NoDoisError(f"{path} holds no DOIs. They look like 10.1000/xyz123.")
    # Web of Science gives a chapter's DOI as DI, and its book's as D2.
    candidates = (
        [column for column in candidates if column.heading == "DI"]
        or [column for column in candidates if column.heading != "Book DOI"]
        or candidates
    )
    if all(column.rows == 1 and not column.heading for column in candidates):
        return candidates
    # Citation databases give each DOI twice, bare and as a link.
    for one, other in permutations(candidates[:10], 2):
        if one in candidates and other in candidates and _repeats(other, one):
            candidates.remove(other)
    if len(candidates) > 1:
        listed = ", ".join(f'"{column.label}"' for column in candidates)
        raise UsageError(
            f"Several columns of {path} hold DOIs: {listed}. "
            f'Choose with --column "{candidates[0].label}"; repeat it to take several.'
        )
    return candidates


def wanted_from_column(column: DoiColumn) -> Iterator[Wanted]:
    blank = 0
    for row in entry_rows(column):
        blank += not _own_cell(column, row[1])
        yield from wanted_from_row(column, row)
    if blank:
        log.info("Rows with nothing in that column: %s.", f"{blank:,}")


def entry_rows(column: DoiColumn) -> Iterator[Row]:
    """The rows below the header."""
    sheet, header_number = column.sheet, column.header[0]
    if column.heading:
        place = place_of(sheet, header_number)
        log.info('Reading the column "%s", headed in %s.', column.heading, place)
    passed_over = []
    for number, cells in sheet.rows():
        is_lacking = number <= header_number or not holds_doi(_own_cell(column, cells))
        if is_lacking and any(map(holds_doi, cells)):
            passed_over.append(number)
        is_title = (
            len(cells) == 1 and not cells[0][:1].isdigit() and is_references_heading(cells[0])
        )
        if number > header_number and cells != column.header[1] and not is_title:
            yield number, cells
    if passed_over:
        log.warning(
            'Rows with a DOI only outside the column "%s": %s, first in %s.',
            *(column.label, f"{len(passed_over):,}", place_of(sheet, passed_over[0])),
        )


def wanted_from_row(column: DoiColumn, row: Row) -> Iterator[Wanted]:
    number, cells = row
    cell = _own_cell(column, cells)
    for piece in split_dois(cell) if cell else ():
        tried = spellings(piece)
        if piece == cell and (whole := _with_cut_off_end(column, cells)):
            is_table = not column.heading and column.rows >= _ROWS_THAT_PROVE_A_TABLE
            both = tried + spellings(whole) if is_table else spellings(whole) + tried
            tried = tuple(dict.fromkeys(both))
        yield Wanted(piece, place_of(column.sheet, number), tried)


def place_of(sheet: Sheet, number: int) -> str:
    return f"sheet {sheet.name}, row {number}" if sheet.name else f"line {number}"


def _with_cut_off_end(column: DoiColumn, cells: list[str]) -> str | None:
    """The cell joined to its neighbours, where the separator may belong to an unquoted DOI."""
    if column.heading:
        end = column.index + 1 + len(cells) - len(column.header[1])
    else:
        end = len(cells) if column.index == 0 else 0
    parts = cells[column.index : end]
    whole = column.sheet.separator.join(parts)
    is_possible = column.sheet.separator in (",", ";") and not any(map(holds_doi, parts[1:]))
    return whole if is_possible and len(parts) > 1 and " " not in whole else None


def _survey(sheet: Sheet) -> list[DoiColumn]:
    preamble: list[Row] = []
    filled: Counter[int] = Counter()
    dois: Counter[int] = Counter()
    mentions: Counter[int] = Counter()
    rows = width = 0
    for number, cells in sheet.rows():
        holding = [index for index, cell in enumerate(cells) if holds_doi(cell)]
        if not rows and not holding:
            preamble += [(number, cells)] if len(preamble) < _LONGEST_PREAMBLE else []
            continue
        in_title = not dois and rows <= _LONGEST_TITLE and not _header(preamble, 0)[0]
        if in_title and not holding and has_doi_heading(cells):
            # The DOIs so far were mentioned in a title, such as that of the study behind the list.
            preamble, rows = [(number, cells)], 0
            filled.clear()
            mentions.clear()
            continue
        rows += 1
        width = max(width, len(cells))
        filled.update(index for index, cell in enumerate(cells) if cell)
        mentions.update(holding)
        dois.update(index for index in holding if begins_with_doi(cells[index]))
    header = _header(preamble, width)
    return [
        DoiColumn(sheet, index, header, rows, filled[index], dois[index], mentions[index])
        for index in range(max(width, len(header[1])))
    ]


def _header(preamble: list[Row], width: int) -> Row:
    """Among the rows above the first DOI. Those above it are a title, those below it entries."""
    rows = [row for row in preamble if has_doi_heading(row[1])] or preamble
    fullest = max(rows, key=lambda row: sum(map(bool, row[1])), default=(0, []))
    # In a single column, an unknown heading cannot be told from a bad entry, which is reported.
    is_plain = has_doi_heading(fullest[1]) or (width > 1 and sum(map(bool, fullest[1])) > 1)
    return fullest if is_plain else (0, [])


def _named(path: Path, columns: list[DoiColumn], name: str) -> list[DoiColumn]:
    wanted = name.strip().casefold()
    found = [c for c in columns if wanted in (c.heading.casefold(), c.label.casefold())] or [
        c for c in columns if wanted in (str(c.index + 1), f"{c.sheet.name}!{c.index + 1}".lower())
    ]
    if not found:
        listed = ", ".join(f'"{column.label}"' for column in columns[:60]) or "none"
        raise UsageError(f'{path} has no column "{name}". Its columns: {listed}.')
    return found


def _repeats(column: DoiColumn, other: DoiColumn) -> bool:
    """Whether every DOI of the column stands in the same row of the other."""
    return column.sheet is other.sheet and all(
        spellings(_cell(cells, column.index))[:1] in ((), spellings(_cell(cells, other.index))[:1])
        for _, cells in column.sheet.rows()
    )


def _is_zoteros(column: DoiColumn) -> bool:
    return {"Item Type", "Extra"} <= set(column.header[1])


def _own_cell(column: DoiColumn, cells: list[str]) -> str:
    """Zotero keeps the DOI of a chapter in its Extra field."""
    cell = _cell(cells, column.index)
    if cell or not _is_zoteros(column):
        return cell
    noted = re.search(r"(?:^|\s)DOI: *(\S+)", _cell(cells, column.header[1].index("Extra")))
    return noted[1] if noted else ""


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""
