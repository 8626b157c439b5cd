"""Timing a whole process, and the memory of everything it starts."""

import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home

# Sampling takes processor time from what it measures.
_SAMPLE_SECONDS = 0.25
_NO_USAGE_REPORTS = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
}

MATCH_REFERENCES = "CROSSDUCK_DERIVE_MATCH_REFERENCES"

Command = Sequence[str | Path]


class Measurement(NamedTuple):
    seconds: float
    # The largest sampled sum of resident memory. Pages that processes share count for each.
    peak_bytes: int
    # The largest sampled size of the watched home, raw/ aside.
    peak_disk_bytes: int
    cpu_seconds: float


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """The user's own Prefect server must neither speed up a run nor be filled with them.

    References are matched only on request, as no other tool does that.
    """
    inherited = {name: value for name, value in os.environ.items() if "PREFECT_" not in name}
    return {MATCH_REFERENCES: "false", **inherited, **_NO_USAGE_REPORTS, **(extra or {})}


def measure(
    command: Command,
    variables: Mapping[str, str] | None = None,
    *,
    home: Home | None = None,
    quiet: bool = False,
) -> Measurement:
    """`quiet` throws its standard output away."""
    peak = disk = 0
    finished = threading.Event()

    def sample(pid: int) -> None:
        nonlocal peak, disk
        while not finished.wait(_SAMPLE_SECONDS):
            peak = max(peak, _tree_bytes(pid))
            if home:
                disk = max(disk, _bytes_beside_raw(home))

    with tempfile.TemporaryFile() as output:
        started, cpu_before = time.perf_counter(), _cpu_of_children()
        with subprocess.Popen(
            command,
            env=environment(variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if quiet else output,
            stderr=output,
        ) as process:
            sampler = threading.Thread(target=sample, args=(process.pid,))
            sampler.start()
            try:
                status = process.wait()
                seconds = time.perf_counter() - started
            finally:
                finished.set()
                sampler.join()
        if status:
            output.seek(0)
            said = output.read().decode(errors="replace")[-3000:]
            raise CrossduckError(f"{' '.join(map(str, command))} exited with {status}:\n{said}")
    return Measurement(seconds, peak, disk, _cpu_of_children() - cpu_before)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def size_on_disk(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def _bytes_beside_raw(home: Home) -> int:
    total = 0
    for folder, inner, names in os.walk(home.root):
        inner[:] = [name for name in inner if Path(folder, name) != home.raw]
        for name in names:
            with suppress(FileNotFoundError):
                total += os.stat(os.path.join(folder, name)).st_blocks * 512
    return total


def _tree_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
