"""Running every watch, so that one's failure stops neither the others nor the command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Settings, read_settings
from crossduck.outputs.notify.watches import run_watch


def for_each_watch(home: Home, action: Callable[[Home, Settings, str], object]) -> None:
    with only_a_warning("The watches"):
        # Read anew: a watch may have been added during a long sync.
        settings = read_settings(home)
        for name in settings.watches:
            with only_a_warning(f"Watch {name}"):
                action(home, settings, name)


def notify_without_flow(home: Home) -> None:
    for_each_watch(home, run_watch)


@contextmanager
def only_a_warning(subject: str) -> Iterator[None]:
    try:
        yield
    except (CrossduckError, OSError) as error:
        log.warning("%s: %s", subject, error)
    except Exception as error:
        # Its text is left out, as it may quote an address.
        log.warning("%s met an unforeseen %s.", subject, type(error).__name__)
