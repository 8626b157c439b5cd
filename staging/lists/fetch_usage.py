"""The combinations of options that a fetch refuses."""

import os
from collections.abc import Collection, Sequence

from crossduck.core.errors import UsageError


def check_named(
    dois: Sequence[str], columns: Sequence[str], *, has_file: bool, expands: bool
) -> None:
    if not (dois or has_file or expands):
        raise UsageError("Nothing to fetch. Give DOIs, --from-file, --cited or --funders.")
    if columns and not has_file:
        raise UsageError("--column picks a column of a file. Add --from-file.")
    if len(dois) == 1 and "10." not in dois[0] and os.path.isfile(dois[0]):
        raise UsageError(f"{dois[0]} is a file, not a DOI. Put --from-file before it.")


def check_cited(min_citations: int, selection: Collection[str], *, cited: bool) -> None:
    if not isinstance(min_citations, int) or min_citations < 1:
        raise UsageError(f"--min-citations is a whole number from 1; not {min_citations}.")
    narrowing = [*selection, *["min-citations"] * (min_citations != 1)]
    if narrowing and not cited:
        raise UsageError(
            f"--{narrowing[0]} narrows --cited, and nothing else. Add --cited, or use `feed add` "
            "to get works from Crossref by a filter."
        )
