"""Pointing this process's Prefect client at a server, and putting everything back afterwards."""

import errno
import gc
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from crossduck.core.errors import (
    CrossduckError,
    UsageError,
    explain_storage_failure,
    is_full_disk,
)
from crossduck.core.home import Home
from crossduck.flows.runtime.prefect_logs import root_logger_kept

_DRAIN_SECONDS = 10
# A failed command has freed its temporary files by the time that anyone looks.
_FULL_DISK_BYTES = 512 << 20


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    found = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in found.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def loopback_unproxied() -> dict[str, str]:
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    hosts = "*" if listed == "*" else ",".join(filter(None, [listed, "127.0.0.1", "localhost"]))
    return {"no_proxy": hosts, "NO_PROXY": hosts}


def require_usable_proxies() -> None:
    """httpx sets up every proxy in the environment, even for a client that will use none."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        import httpx

        try:
            httpx.Client(verify=False).close()
        except (ValueError, httpx.InvalidURL) as error:
            raise UsageError(
                f"A proxy variable is unusable ({_without_credentials(str(error))}). Unset it, or "
                "begin HTTP_PROXY, HTTPS_PROXY and ALL_PROXY with http://, https:// or socks5://."
            ) from None


def may_name_a_server() -> bool:
    """False when none of Prefect's sources can name a server: known without importing it."""
    if "prefect.context" in sys.modules:
        return configured_url() is not None
    if any(os.environ.get(name) for name in ("PREFECT_API_URL", "PREFECT_PROFILES_PATH")):
        return True
    clues = {
        _user_profiles(): b"prefect_api_url",
        Path(".env"): b"prefect_",
        Path("prefect.toml"): b"",
        Path("pyproject.toml"): b"tool.prefect",
    }
    for path, clue in clues.items():
        with suppress(OSError):
            if path.is_fifo() or clue in path.read_bytes().lower():
                return True
    return False


def configured_url() -> str | None:
    from prefect.settings import get_current_settings

    return get_current_settings().api.url or None


def ui_url() -> str:
    from prefect.settings import get_current_settings

    return _without_credentials(get_current_settings().ui_url or "")


def import_prefect(home: Home) -> None:
    """Import it without letting it make ~/.prefect, and with the user's own settings."""
    if "prefect.main" in sys.modules:
        return
    first = "prefect.context" not in sys.modules
    # Prefect makes its home folder on import; ours exists by now.
    diverted = first and not _user_profiles().parent.exists()
    try:
        with (
            environment({"PREFECT_HOME": str(home.prefect)} if diverted else {}),
            root_logger_kept(),
        ):
            import prefect.context
            import prefect.main
        if diverted:
            prefect.context.GLOBAL_SETTINGS_CONTEXT = prefect.context.SettingsContext(
                profile=prefect.context.GLOBAL_SETTINGS_CONTEXT.profile,
                settings=prefect.settings.Settings(),
            )
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise UsageError(f"Prefect rejects its settings: {reason}. Correct them.") from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Large imports make many objects and next to no garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # Makes them old without a scan. Left young, they would be scanned three times over.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


@contextmanager
def client_settings(home: Home, own_url: str | None) -> Iterator[None]:
    """Settings for the home's own server, or with None for the one that the user configured."""
    from prefect.settings import temporary_settings

    updates: dict[str, object] = {
        "cloud.enable_orchestration_telemetry": False,
        "telemetry.enable_resource_metrics": False,
        # Results are paths and counts that mean nothing to a later run.
        "results.persist_by_default": False,
        "results.local_storage_path": home.prefect / "storage",
    }
    if own_url:
        updates |= {
            "home": home.prefect,
            "api.url": own_url,
            "api.key": None,
            "api.auth_string": None,
            "client.csrf_support_enabled": False,
            "client.server_version_check_enabled": False,
        }
    with temporary_settings(updates):  # type: ignore[arg-type]
        # Prefect's sender of events stays tied to the server that it first spoke to.
        _drain_senders()
        try:
            yield
        finally:
            _drain_senders()


def require_reachable(url: str) -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    try:
        with (
            temporary_settings({"client.max_retries": 0}),
            get_client(sync_client=True, httpx_settings={"timeout": 15}) as client,
        ):
            client.hello()
    except Exception as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise CrossduckError(
            _without_credentials(
                f"Cannot use the Prefect server at {url} ({reason}). Start it, or unset "
                "PREFECT_API_URL in your environment or Prefect profile to use a temporary one."
            )
        ) from None


@contextmanager
def lost_server_explained(home: Home) -> Iterator[None]:
    """The Crossref client explains its own failures, so a bare one is Prefect's."""
    import httpx

    try:
        yield
    except httpx.HTTPError as error:
        url = configured_url() or ""
        if error.request.url.netloc != httpx.URL(url).netloc:
            raise
        # The home's own server shares the home's disk, and cannot record a failure on a full one.
        if full_disk := _full_disk_behind(error, home):
            raise full_disk from None
        raise CrossduckError(
            f"The Prefect server at {_without_credentials(url)} failed during the run "
            f"({type(error).__name__}). `crossduck status` shows what was loaded; "
            "running the command again is safe."
        ) from None


def _full_disk_behind(error: BaseException, home: Home) -> CrossduckError | None:
    earlier: BaseException | None = error
    while earlier and not is_full_disk(earlier):
        earlier = earlier.__context__
    if earlier is None and shutil.disk_usage(home.root).free < _FULL_DISK_BYTES:
        earlier = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(home.root))
    return explain_storage_failure(earlier) if earlier else None


def _without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)


def _user_profiles() -> Path:
    return Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser() / "profiles.toml"


def _drain_senders() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    def drain() -> None:
        EventsWorker.drain_all(timeout=_DRAIN_SECONDS)
        APILogWorker.drain_all(timeout=_DRAIN_SECONDS)

    # Under a notebook's running event loop, these calls would only return something to await.
    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    thread.join()
