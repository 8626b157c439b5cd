"""What an export reports back."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ExportResult:
    folder: Path
    # The last load that the export reflects: the next export's since_load.
    load_id: int
    # By table.
    rows: dict[str, int]
