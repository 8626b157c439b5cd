"""Prefect's database before any run. Its hundred migrations take five seconds to make it.

Prefect migrates this one like any other. After raising the oldest Prefect allowed, write it again:

    python -m crossduck.flows.runtime.empty_history > flows/runtime/sql/empty_history.sql
"""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

_SCRIPT = Path(__file__).with_name("sql") / "empty_history.sql"


def create_history(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_SCRIPT.read_text())


def _script_of_migrated_database() -> str:
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "prefect", "server", "database", "upgrade", "--yes"]
        variables = {"PATH": os.defpath, "PREFECT_HOME": folder, "DO_NOT_TRACK": "1"}
        subprocess.run(command, env=variables, cwd=folder, stdout=sys.stderr, check=True)
        with closing(sqlite3.connect(Path(folder, "prefect.db"))) as db:
            return "\n".join(" ".join(statement.split()) for statement in db.iterdump())


if __name__ == "__main__":
    print("-- Written by empty_history.py from the migrations of Prefect (Apache License 2.0).")
    print(_script_of_migrated_database())
