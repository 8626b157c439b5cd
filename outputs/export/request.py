"""The options of one export, and which of them go together."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossduck.core.errors import UsageError

PARTITION_KEY = "published_year"


@dataclass(frozen=True)
class Request:
    where: str | None
    tables: list[str] | None
    query: str | None
    since_load: int | None
    partition_by: str | None
    format: str
    exact: bool

    def check(self, formats: Sequence[str], *, is_workbook: bool) -> None:
        chooses_rows = (self.where, self.tables, self.since_load) != (None, None, None)
        if self.query is not None and chooses_rows:
            raise UsageError(
                "--query chooses its own rows. Drop --where, --tables and --since-load."
            )
        if self.partition_by not in (None, PARTITION_KEY):
            raise UsageError(
                f"--partition-by takes only {PARTITION_KEY}, not {self.partition_by!r}."
            )
        if self.format not in formats:
            raise UsageError(f"--format takes {', '.join(formats)}; not {self.format!r}.")
        if is_workbook and self.format != "xlsx":
            raise UsageError(
                f"A {self.format} export is a folder. Give it a name that does not end in .xlsx."
            )
        if self.partition_by and self.format != "parquet":
            raise UsageError("Only Parquet is partitioned. Drop --partition-by or --format.")
        if self.exact and self.format != "csv":
            raise UsageError("--exact applies only to CSV. Add --format csv, or leave it out.")
        if self.format == "jsonl" and (
            self.query is not None or self.tables not in (None, ["works"])
        ):
            raise UsageError(
                "--format jsonl writes whole records, not tables. Choose them with --where or "
                "--since-load, and drop --tables and --query."
            )
