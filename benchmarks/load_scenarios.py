"""Scenarios that time loads of the corpus."""

import shutil

from benchmarks import tools
from benchmarks.bench import Bench, megabytes, note, print_loads, print_table, times
from benchmarks.measure import size_on_disk

_MOST_WORKS_FOR_DLT = 20_000
_MOST_CHANGED_WORKS = 10_000
_FILES_OF_PUBLIC_DATA = 36_000
_LOW_MEMORY = {
    "CROSSDUCK_LOAD_SHARD_MEGABYTES": "24",
    "CROSSDUCK_LOAD_DATABASE_MEGABYTES": "512",
}


def peers(bench: Bench) -> None:
    """crossduck against alexandria3k, dlt and plain SQL"""
    programs = tools.install_peers(bench.cache / "peers")
    works, source, folder = bench.works, bench.corpus.shards(bench.works), bench.new_folder()
    share = min(_MOST_WORKS_FOR_DLT, works // 5)
    home, crossduck = bench.baseline
    loads = {"crossduck": crossduck}
    note("alexandria3k")
    peer = loads["alexandria3k"] = tools.load_alexandria3k(source, works, folder, programs)
    note("dlt")
    loads["dlt"] = tools.load_dlt(bench.corpus.shards(share), share, folder, programs)
    note("plain DuckDB SQL")
    loads["plain DuckDB SQL"] = tools.load_plain_duckdb(source, works, folder)
    shutil.rmtree(folder)
    print_loads("Tools", loads)
    print(
        f"\ncrossduck's database is {times(crossduck.database_bytes / peer.database_bytes)} "
        f"the size of alexandria3k's. Its raw/ holds {megabytes(size_on_disk(home.raw))}."
    )


def layouts(bench: Bench) -> None:
    """shards against indented items, one large file and one tar"""
    loads = {"JSON lines in shards": bench.baseline[1]}
    for name, build in [
        ("indented items", bench.corpus.items),
        ("one file", bench.corpus.one_file),
        ("one tar", bench.corpus.one_tar),
    ]:
        loads[name] = bench.load_once(build(bench.works), bench.works)
    print_loads("Layouts", loads)


def scale(bench: Bench) -> None:
    """a tenth of the works against all of them, and settings for less memory"""
    tenth = bench.works // 10
    small = bench.corpus.shards(tenth)
    loads = {
        "a tenth": bench.load_once(small, tenth),
        "all": bench.baseline[1],
        "a tenth, low memory": bench.load_once(small, tenth, variables=_LOW_MEMORY),
    }
    print_loads("Scale", loads)
    print("\nLow memory:", ", ".join(f"{name}={value}" for name, value in _LOW_MEMORY.items()))


def update(bench: Bench) -> None:
    """changed works (a tenth, at most 10,000) into an empty warehouse and a full one"""
    count = _changed_count(bench)
    changed = bench.corpus.changed(bench.works, count)
    empty = bench.new_home(prefect_state_of=bench.baseline[0])
    loads = {
        "into an empty warehouse": bench.load_once(changed, count, empty),
        f"into {bench.works:,} works": bench.load_once(changed, count, bench.copy_of_baseline()),
    }
    print_loads("Update", loads)


def growth(bench: Bench) -> None:
    """the size of the database over repeated update loads"""
    count, home, first = _changed_count(bench), bench.copy_of_baseline(), bench.baseline[1]
    loads = [first]
    for revision in range(1, bench.rounds + 1):
        note(f"crossduck: update {revision} of {bench.rounds}")
        changed = bench.corpus.changed(bench.works, count, revision)
        loads.append(tools.load_crossduck(changed, count, home))
    shutil.rmtree(home.root)
    rows = [
        [
            str(number),
            f"{load.seconds:.1f}",
            megabytes(load.database_bytes),
            times(load.database_bytes / first.database_bytes),
        ]
        for number, load in enumerate(loads)
    ]
    title = f"Growth over updates of {count:,} works"
    print_table(title, ["Updates", "Seconds", "Database", "Against the first load"], rows)


def files(bench: Bench) -> None:
    """the same works in few files, in 3,600 and in 36,000"""
    most = min(_FILES_OF_PUBLIC_DATA, bench.works)
    loads = {"shards of 5,000": bench.baseline[1]}
    for count in (most // 10, most):
        source = bench.corpus.shards(bench.works, count)
        loads[f"{count:,} files"] = bench.load_once(source, bench.works)
    print_loads("Number of files", loads)


def _changed_count(bench: Bench) -> int:
    return min(_MOST_CHANGED_WORKS, bench.works // 10)
