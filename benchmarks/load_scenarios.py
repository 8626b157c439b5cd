"""Scenarios that time loads of the corpus."""

import shutil
from typing import Any

import psutil

from benchmarks import tools
from benchmarks.bench import Bench, megabytes, note, print_loads, print_table, times
from benchmarks.measure import environment, measure, size_on_disk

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
    ours, theirs = [], []
    # In turns, so that a slow spell of the machine falls on both.
    for run in range(bench.runs):
        ours.append(bench.load_once(source, works) if run else crossduck)
        note("alexandria3k")
        theirs.append(tools.load_alexandria3k(source, works, folder, programs))
    peer = tools.median(theirs)
    loads = {"crossduck": tools.median(ours), "alexandria3k": peer}
    note("dlt")
    loads["dlt"] = tools.load_dlt(bench.corpus.shards(share), share, folder, programs)
    note("plain DuckDB SQL")
    loads["plain DuckDB SQL"] = tools.load_plain_duckdb(source, works, folder)
    shutil.rmtree(folder)
    print_loads(f"Tools, the first two as the median of {bench.runs}", loads)
    print(
        f"\ncrossduck's database is {times(crossduck.database_bytes / peer.database_bytes)} "
        f"the size of alexandria3k's. Its raw/ holds {megabytes(size_on_disk(home.raw))}."
    )


def funder(bench: Bench) -> None:
    """a slice: one funder's works against gzip -dc and alexandria3k's row selection"""
    programs = tools.install_peers(bench.cache / "peers")
    source, folder = bench.corpus.shards(bench.works), bench.new_folder()
    doi = bench.corpus.funder_under(0.01)
    kept = bench.corpus.count_funded(bench.works, doi)
    ours = ["--where", f"doi IN (SELECT doi FROM work_funders WHERE funder_doi = '{doi}')"]
    theirs = ["--row-selection", f"work_funders.doi = '{doi}'"]
    runs: dict[str, list[tools.Load]] = {"gzip -dc": [], "crossduck --where": []}
    for _ in range(bench.runs):
        note("gzip")
        runs["gzip -dc"].append(tools.unpack_with_gzip(source, kept))
        runs["crossduck --where"].append(bench.load_once(source, kept, options=ours))
    note("alexandria3k")
    runs["alexandria3k, once"] = [tools.load_alexandria3k(source, kept, folder, programs, theirs)]
    shutil.rmtree(folder)
    loads = {name: tools.median(each)._replace(works=bench.works) for name, each in runs.items()}
    print_loads(f"The {kept:,} works of {doi}, as the median of {bench.runs}", loads)


def dask(bench: Bench) -> None:
    """two Dask workers against a local load"""
    from distributed import LocalCluster

    local, source = bench.baseline[1], bench.corpus.shards(bench.works)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "memory_limit": 0}
    cluster_class: Any = LocalCluster
    with cluster_class(dashboard_address=None, env=environment(), **options) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        variables = {"CROSSDUCK_LOAD_DASK_SCHEDULER": cluster.scheduler_address}
        load = bench.load_once(source, bench.works, variables=variables)
        theirs = sum(sum(worker.cpu_times()[:2]) for worker in workers)
    print_loads("Dask", {"local": local, "two Dask workers (their memory aside)": load})
    own = load.cpu["all"] - load.cpu.get("merge", 0)
    print(
        f"\nOutside the merge, the flow's process took {own / (own + theirs):.0%} of the CPU time."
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
    """a fifth of the works against all of them, and settings for less memory"""
    fifth = bench.works // 5
    small = bench.corpus.shards(fifth)
    loads = {
        "a fifth": bench.load_once(small, fifth),
        "all": bench.baseline[1],
        "a fifth, low memory": bench.load_once(small, fifth, variables=_LOW_MEMORY),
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
    count, home, first = bench.works // 10, bench.copy_of_baseline(), bench.baseline[1]
    loads = [first]
    for revision in range(1, bench.rounds + 1):
        note(f"crossduck: update {revision} of {bench.rounds}")
        changed = bench.corpus.changed(bench.works, count, revision)
        loads.append(tools.load_crossduck(changed, count, home))
    run = measure([tools.CROSSDUCK, "compact", "--yes", "--home", home.root])
    loads.append(tools.Load(0, *run, size_on_disk(home.database)))
    shutil.rmtree(home.root)
    rows = [
        [
            str(number) if number <= bench.rounds else "then compact",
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
