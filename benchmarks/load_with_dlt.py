"""load_with_dlt.py FOLDER DATABASE: dlt with its defaults, inferring the tables."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dlt
from dlt.common import json


def shards(folder: Path) -> Iterator[list[Any]]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            yield [json.loadb(line) for line in lines]


if __name__ == "__main__":
    destination = dlt.destinations.duckdb(sys.argv[2])
    pipeline = dlt.pipeline("benchmark", destination=destination, dataset_name="crossref")
    pipeline.run(shards(Path(sys.argv[1])), table_name="works")
