"""Running the command line in a process of its own, to kill it."""

import multiprocessing
import os
import pkgutil
import signal
import sys
from pathlib import Path
from unittest.mock import patch

# Forked from a process that has done the imports, so that kills land in work, not in start-up.
WARM = multiprocessing.get_context("forkserver")
WARM.set_forkserver_preload(["tests.support.slow_imports"])


def run_command(arguments, environment):
    """The arguments begin with --home. Messages go to the file `errors` beside the home."""
    from crossduck.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open(Path(arguments[1]).with_name("errors"), os.O_WRONLY | os.O_CREAT), 2)
    sys.argv = ["crossduck", *arguments]
    main()


def run_until(home, place, *args):
    """Kill it as soon as the function named by `place` has returned. False if it ended first."""
    arguments = ["--home", str(home.root), *map(str, args)]
    process = WARM.Process(target=_die_after, args=(place, arguments, dict(os.environ)))
    process.start()
    process.join(300)
    assert process.exitcode in (0, -signal.SIGKILL), home.root.with_name("errors").read_text()
    return process.exitcode != 0


def run_killed(home, place, *args):
    assert run_until(home, place, *args), f"It never reached {place}."


def _die_after(place, arguments, environment):
    original = pkgutil.resolve_name(place)

    def fatal(*args, **options):
        original(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    with patch(place, fatal):
        run_command(arguments, environment)
