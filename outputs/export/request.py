"""The options of one export, and which of them go together."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from crossduck.core.errors import UsageError
from crossduck.outputs.selection.request import Selection

PARTITION_KEY = "published_year"
# Each format, with the suffixes of a file that holds it.
SUFFIXES = {
    "parquet": (".parquet",),
    "csv": (".csv",),
    "xlsx": (".xlsx",),
    "jsonl": (".jsonl", ".ndjson"),
    "ris": (".ris",),
    "bibtex": (".bib", ".bibtex"),
    "wos": (".txt", ".wos"),
}
_OF_TABLES = ("parquet", "csv", "xlsx")
# Whoever names such a file would not expect a folder of Parquet.
_UNWRITTEN = (".json", ".tsv", ".xls", ".ods", ".xml", ".gz", ".zip", ".duckdb", ".sqlite", ".db")


@dataclass(frozen=True)
class Request:
    selection: Selection
    tables: list[str] | None
    query: str | None
    since_load: int | None
    partition_by: str | None
    format: str
    exact: bool
    is_one_file: bool = False

    @property
    def writes_records(self) -> bool:
        """Whole works, where the other requests write the rows of tables."""
        if self.format == "jsonl" and self.is_one_file:
            return not self._names_rows
        return self.format not in _OF_TABLES

    @property
    def writes_whole_parquet(self) -> bool:
        return self.format == "parquet" and self.since_load is None and not self.partition_by

    @property
    def _names_rows(self) -> bool:
        return self.query is not None or self.tables not in (None, ["works"])

    @property
    def can_start_a_copy(self) -> bool:
        """Whether a later --since-load may build on it."""
        return self.query is None and (not self.is_one_file or self.since_load is not None)

    def options(self) -> dict[str, Any]:
        """For the manifest."""
        own = {name: value for name, value in asdict(self).items() if name != "selection"}
        del own["is_one_file"]
        return {"where": None, **self.selection.options(), **own}

    def for_suffix(self, suffix: str) -> "Request":
        """With the format and the form that the destination's suffix calls for."""
        if self.format and self.format not in SUFFIXES:
            raise UsageError(f"--format takes {', '.join(SUFFIXES)}; not {self.format!r}.")
        named = next((name for name, known in SUFFIXES.items() if suffix in known), None)
        # A workbook has room for the several tables of an increment.
        needs_folder = self.partition_by or (self.since_load is not None and named != "xlsx")
        if needs_folder or not (named or suffix in _UNWRITTEN):
            return replace(self, format=self.format or "parquet")
        if suffix == ".txt" and self.format not in ("parquet", "xlsx"):
            if not self.format:
                raise UsageError("Say what the .txt file should hold, such as --format wos.")
            named = self.format
        if named is None:
            known = ", ".join(first for first, *_ in SUFFIXES.values())
            raise UsageError(f"No {suffix} file is written. Name a folder, or end in {known}.")
        if self.format not in ("", named):
            raise UsageError(
                f"A {suffix} file cannot hold {self.format}. End its name in "
                f"{SUFFIXES[self.format][0]}, or name a folder."
            )
        return replace(self, format=named, is_one_file=True)

    def check(self) -> None:
        chooses_rows = self.selection or (self.tables, self.since_load) != (None, None)
        if self.query is not None and chooses_rows:
            raise UsageError(
                "--query chooses its own rows. Drop --tables, --since-load and the flags that "
                "choose works, such as --where."
            )
        if self.partition_by not in (None, PARTITION_KEY):
            raise UsageError(
                f"--partition-by takes only {PARTITION_KEY}, not {self.partition_by!r}."
            )
        if self.partition_by and self.format != "parquet":
            raise UsageError("Only Parquet is partitioned. Drop --partition-by or --format.")
        if self.exact and self.format != "csv":
            raise UsageError("--exact applies only to CSV. Add --format csv, or leave it out.")
        if self.writes_records and self._names_rows:
            raise UsageError(
                f"{self.format} holds whole records, not tables. Choose them with flags such as "
                "--where, and drop --tables and --query."
            )
