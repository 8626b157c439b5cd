"""Which tables an earlier release wrote with the columns that they have today."""

import hashlib
import json
from importlib.resources import files

from crossduck.warehouse.tables import Table


def had_todays_columns(table: Table, format_version: int) -> bool:
    released = json.loads(files(__package__).joinpath("released.json").read_text(encoding="utf-8"))
    layout = [table.name, *(f"{column.name} {column.type}" for column in table.columns)]
    digest = hashlib.sha256(",".join(layout).encode()).hexdigest()[:8]
    return digest in released["tables"].get(str(format_version), "").split()
