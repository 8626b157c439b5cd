"""Scenarios that time loads of the corpus."""

import os
import shutil
from pathlib import Path
from typing import Any

import psutil

from benchmarks import tools
from benchmarks.bench import Bench, megabytes, note, print_loads, print_table, times
from benchmarks.matching_scenarios import DUMP
from benchmarks.measure import environment, measure, size_on_disk
from crossduck.core.errors import CrossduckError

_MOST_WORKS_FOR_DLT = 20_000
_MOST_CHANGED_WORKS = 10_000
_FILES_OF_PUBLIC_DATA = 36_000
_STEP_BY_STEP = {"CROSSDUCK_LOAD_WORKERS": "1", "CROSSDUCK_LOAD_DRAFT_MEGABYTES": "1000000"}
_LOW_MEMORY = {
    "CROSSDUCK_LOAD_SHARD_MEGABYTES": "24",
    "CROSSDUCK_LOAD_DATABASE_MEGABYTES": "512",
}


def peers(bench: Bench) -> None:
    """crossduck against alexandria3k"""
    programs = tools.install_peers(bench.cache / "peers")
    works, source, folder = bench.works, bench.corpus.shards(bench.works), bench.new_folder()
    home, crossduck = bench.baseline
    ours, theirs = [], []
    # In turns, so that a slow spell of the machine falls on both.
    for run in range(bench.runs):
        ours.append(bench.load_once(source, works) if run else crossduck)
        if run < bench.peer_runs:
            theirs.append(tools.load_alexandria3k(source, works, folder, programs))
            note(f"alexandria3k: {theirs[-1].seconds:.1f} s")
    shutil.rmtree(folder)
    loads = {
        f"crossduck, median of {len(ours)}": tools.median(ours),
        f"alexandria3k, median of {len(theirs)}": tools.median(theirs),
    }
    print_loads("Tools", loads)
    print(f"\ncrossduck's raw/ holds {megabytes(size_on_disk(home.raw))}.")


def other_tools(bench: Bench) -> None:
    """crossduck against dlt and plain SQL"""
    programs, folder = tools.install_peers(bench.cache / "peers"), bench.new_folder()
    works, share = bench.works, min(_MOST_WORKS_FOR_DLT, bench.works // 5)
    loads = {
        "crossduck": bench.baseline[1],
        "plain DuckDB SQL": tools.load_plain_duckdb(bench.corpus.shards(works), works, folder),
        "dlt": tools.load_dlt(bench.corpus.shards(share), share, folder, programs),
    }
    shutil.rmtree(folder)
    print_loads("Other tools", loads)


def again(bench: Bench) -> None:
    """the same works with new index times and counts, against their first load"""
    source = bench.corpus.reindexed(bench.works)
    runs = [
        bench.load_once(source, bench.works, bench.copy_of_baseline()) for _ in range(bench.runs)
    ]
    loads = {"first load": bench.baseline[1], f"again, median of {bench.runs}": tools.median(runs)}
    print_loads("The same works again", loads)


def cores(bench: Bench) -> None:
    """one core against all, and the serial share that follows"""
    usable, whole = sorted(os.sched_getaffinity(0)), bench.baseline[1]
    if len(usable) < 2:
        raise CrossduckError("This machine has one core.")
    pinned = ["taskset", "--cpu-list", str(usable[0])]
    one = bench.load_once(bench.corpus.shards(bench.works), bench.works, runner=pinned)
    print_loads("Cores", {f"{len(usable)} cores": whole, "one core": one})
    serial = (len(usable) * whole.seconds / one.seconds - 1) / (len(usable) - 1)
    print(f"\nBy Amdahl's law, {serial:.0%} of the load is serial.")


def steps(bench: Bench) -> None:
    """CPU-seconds of each step for 100,000 works, with no two steps at once"""
    source = bench.corpus.shards(bench.works)
    load = bench.load_once(source, bench.works, variables=_STEP_BY_STEP)
    spent = {step: seconds for step, seconds in load.cpu.items() if step != "all"}
    rows = [[step, f"{seconds * 100_000 / bench.works:.1f}"] for step, seconds in spent.items()]
    rows.append(["all", f"{sum(spent.values()) * 100_000 / bench.works:.1f}"])
    print_table("Steps", ["Step", "CPU-seconds for 100,000 works"], rows)
    print(f"\nStart-up and Prefect took {load.cpu_seconds - sum(spent.values()):.1f} more.")


def funder(bench: Bench) -> None:
    """a slice: one funder's works against gzip -dc"""
    source, doi = bench.corpus.shards(bench.works), bench.corpus.funder_under(0.01)
    kept = bench.corpus.count_funded(bench.works, doi)
    where = ["--where", f"doi IN (SELECT doi FROM work_funders WHERE funder_doi = '{doi}')"]
    runs: dict[str, list[tools.Load]] = {"gzip -dc": [], "crossduck --where": []}
    for _ in range(bench.runs):
        runs["gzip -dc"].append(tools.unpack_with_gzip(source, kept))
        note(f"gzip: {runs['gzip -dc'][-1].seconds:.1f} s")
        runs["crossduck --where"].append(bench.load_once(source, kept, options=where))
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


def tiny(bench: Bench) -> None:
    """works of about 250 bytes each"""
    print_loads("Tiny works", {"all": bench.load_once(bench.corpus.tiny(bench.works), bench.works)})


def update(bench: Bench) -> None:
    """changed works (a tenth, at most 10,000) into ROR alone, and into ROR and all the works"""
    count, registry = min(_MOST_CHANGED_WORKS, bench.works // 10), bench.used_home()
    changed = bench.corpus.changed(bench.works, count)
    dump = Path(os.environ.get("CROSSDUCK_TEST_DATA", ""), "organisations", DUMP)
    note("crossduck: ROR, and then every work")
    measure([tools.CROSSDUCK, "load", dump, "--home", registry.root])
    full = bench.copy_of(registry)
    tools.load_crossduck(bench.corpus.affiliated(bench.works), bench.works, full)
    homes = {"into none": registry, f"into {bench.works:,} works": full}
    runs = [
        [bench.load_once(changed, count, bench.copy_of(home)) for home in homes.values()]
        for _ in range(bench.runs)
    ]
    shutil.rmtree(full.root)
    loads = dict(zip(homes, map(tools.median, zip(*runs, strict=True)), strict=True))
    print_loads(f"Update, as the median of {bench.runs}", loads)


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
