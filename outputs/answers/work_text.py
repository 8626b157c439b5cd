"""The text of show: the DOI that goes in, and the work that comes out, less its nulls."""

from collections.abc import Iterator, Mapping

from crossduck.core.errors import UsageError
from crossduck.outputs.answers.result_formats import one_line
from crossduck.outputs.answers.work_record import WorkRecord
from crossduck.staging.lists.doi_spellings import spellings

_WARNINGS = {
    "retracted": "RETRACTED",
    "withdrawn": "WITHDRAWN",
    "concern": "EXPRESSION OF CONCERN",
}


def doi_readings(typed: str) -> list[str]:
    """The literal one comes first: the warehouse may hold a DOI beside its mended form."""
    plain = typed.strip().lower()
    literal = [plain] if plain.startswith("10.") and "/" in plain and plain.isprintable() else []
    if readings := [*literal, *spellings(typed)]:
        return readings
    raise UsageError(f"{typed!r} is not a DOI. One looks like 10.1007/s10586-024-04959-6.")


def work_lines(record: WorkRecord) -> Iterator[str]:
    yield one_line(record.work["title"] or "(no title)")
    yield one_line(record.work["doi"])
    if record.retraction and (warning := _WARNINGS.get(record.retraction["status"])):
        day = record.retraction["event_date"]
        yield f"{warning}{f' on {day}' if day else ''}."
    if record.asked_as:
        yield one_line(f"{record.asked_as} is an alias of this work.")
    yield from _fields("Retraction status", record.retraction or {"status": "no notice is loaded"})
    yield from _fields("works", record.work)
    for table, rows in (record.children | {"changes": record.changes}).items():
        yield ""
        yield f"{table} ({len(rows):,})"
        for row in rows:
            yield "  " + "; ".join(f"{name}: {value}" for name, value in _known(row).items())
    yield from _fields("Source", record.source)


def _fields(heading: str, row: Mapping[str, object]) -> Iterator[str]:
    known = _known(row)
    width = max(map(len, known), default=0)
    yield ""
    yield heading
    for name, value in known.items():
        yield f"  {name:<{width}}  {value}"


def _known(row: Mapping[str, object]) -> dict[str, str]:
    return {name: one_line(_text(value)) for name, value in row.items() if value not in (None, [])}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return "(" + " ".join(_text(part) for part in value.values() if part is not None) + ")"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
