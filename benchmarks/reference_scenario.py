"""The scenario that times the matching of references.

Copies of one work share their keys, so none is ever compared. Real works that cite each other are
therefore added: citations/economics.jsonl.gz in CROSSDUCK_TEST_DATA.
"""

import gzip
import json
import os
import shutil
from pathlib import Path

from benchmarks import tools
from benchmarks.bench import Bench, note, print_loads
from benchmarks.measure import MATCH_REFERENCES
from crossduck.core.errors import CrossduckError

_MATCHING = {MATCH_REFERENCES: "true"}
_NIGHT_WORKS = 10_000


def references(bench: Bench) -> None:
    """matching references: a first load, and a night's 10,000 works into none and into all"""
    citing = _citing_works()
    earlier, later, night = citing[::2], citing[1::2], bench.new_folder()
    changed = min(_NIGHT_WORKS - len(later), bench.works // 10)
    shutil.copytree(bench.corpus.changed(bench.works, changed), night, dirs_exist_ok=True)
    (night / "citing.jsonl").write_bytes(b"\n".join(later))

    note("crossduck: every work, with matching")
    full = bench.used_home()
    first = tools.load_crossduck(bench.corpus.shards(bench.works), bench.works, full, _MATCHING)
    print_loads("A first load", {"without matching": bench.baseline[1], "with": first})

    held = bench.new_folder() / "citing.jsonl"
    held.write_bytes(b"\n".join(earlier))
    tools.load_crossduck(held, len(earlier), full, _MATCHING)
    homes = {"into none": bench.used_home(), f"into {bench.works:,} works": full}
    runs = [
        [
            bench.load_once(night, changed + len(later), bench.copy_of(home), _MATCHING)
            for home in homes.values()
        ]
        for _ in range(bench.runs)
    ]
    shutil.rmtree(full.root)
    loads = dict(zip(homes, map(tools.median, zip(*runs, strict=True)), strict=True))
    print_loads(f"A night with matching, as the median of {bench.runs}", loads)


def _citing_works() -> list[bytes]:
    path = Path(os.environ.get("CROSSDUCK_TEST_DATA", ""), "citations", "economics.jsonl.gz")
    if not path.exists():
        raise CrossduckError(f"Set CROSSDUCK_TEST_DATA to a folder with citations/{path.name}.")
    lines = gzip.decompress(path.read_bytes()).splitlines()
    works = list(map(json.loads, lines))
    # An alias leaves the warehouse, and would spoil the count of loaded works.
    aliases = {alias.lower() for work in works for alias in work.get("aliases", [])}
    return [
        line for line, work in zip(lines, works, strict=True) if work["DOI"].lower() not in aliases
    ]
