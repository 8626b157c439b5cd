"""Helpers that many tests share."""

import gzip
import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.tables import DATA_TABLES

EXAMPLES = Path(__file__).parents[2] / "examples"
REAL_SETS = ("five-works", "public-file-2021.json.gz", "sample-2024", "varied.jsonl.gz")
DAY = 86_400_000
NEW_YEAR_2024 = 1_704_067_200_000


def work(doi, **fields):
    """A minimal full record. Underscores in keys become hyphens."""
    return {
        "DOI": doi,
        "type": "journal-article",
        "title": [f"About {doi}"],
        "prefix": "10.5555",
        "source": "Crossref",
        "indexed": {"timestamp": NEW_YEAR_2024},
        "deposited": {"timestamp": NEW_YEAR_2024 - DAY},
    } | {key.replace("_", "-"): value for key, value in fields.items()}


def indexed_on(day):
    """An `indexed` value that many days after the default."""
    return {"timestamp": NEW_YEAR_2024 + day * DAY}


def write_lines(path, works):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [each if isinstance(each, str) else json.dumps(each) for each in works]
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def real_records(folder, sets=REAL_SETS):
    """The records of the real sets in the order of loading, read without any of the product."""
    paths = [p for name in sets for p in (folder / name, *(folder / name).glob("*")) if p.is_file()]
    for path in sorted(paths, key=str):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if ".jsonl" in path.name:
            yield from map(json.loads, data.splitlines())
        else:
            document = json.loads(data)
            yield from document.get("items") or [document["message"]]


def latest_real_records(folder):
    """By DOI, the version that was indexed last; of those, the last that lists its references.

    A work that another names as its alias is left out, unless it names that one in turn.
    """

    def standing(record):
        indexed = record["indexed"]
        at = (
            indexed.get("timestamp")
            or 1000 * datetime.fromisoformat(indexed["date-time"]).timestamp()
        )
        return at, bool(record.get("reference"))

    latest = {each["DOI"].lower(): each for each in sorted(real_records(folder), key=standing)}
    pairs = {(a.lower(), doi) for doi, each in latest.items() for a in each.get("aliases", [])}
    gone = {alias for alias, doi in pairs if (doi, alias) not in pairs}
    return {doi: each for doi, each in latest.items() if doi not in gone}


def year_of(record):
    dates = record.get("published") or record.get("issued") or {}
    return dates.get("date-parts", [[None]])[0][0]


def query(home, sql, *params):
    with reading(home) as db:
        return db.execute(sql, params).fetchall()


def data_tables(home, *, load_ids=True):
    """Every data table's rows in key order, for comparing warehouses."""
    with reading(home) as db:
        return {
            table.name: db.execute(
                f"SELECT COLUMNS(lambda c: {load_ids} OR c NOT LIKE '%load_id') "
                f"FROM (SELECT {table.column_list} FROM {table.name}) "
                f"ORDER BY {', '.join(table.key)}"
            ).fetchall()
            for table in DATA_TABLES
        }


def cli_command(home, *args):
    return [sys.executable, "-m", "crossduck", "--home", str(home.root), *map(str, args)]


def run_cli(home, *args, **options):
    defaults = {"capture_output": True, "text": True, "timeout": 300}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    return subprocess.run(cli_command(home, *args), **defaults | options)
