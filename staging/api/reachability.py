"""The API's address, and whether anything answers there."""

import socket
from urllib.request import getproxies, proxy_bypass

import httpx

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.settings import Settings

CONNECT_SECONDS = 4


def checked_base(api_url: str) -> str:
    try:
        url = httpx.URL(api_url.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.userinfo:
        raise UsageError(
            "api_url (or CROSSDUCK_API_URL) must look like https://api.crossref.org, "
            "without a query or a password."
        )
    return str(url).rstrip("/")


def require_network(settings: Settings) -> None:
    """Say so before the slow start of Prefect. It sends no request, and so uses up no limit."""
    base = checked_base(settings.api_url)
    url = httpx.URL(base)
    if getproxies().keys() & {url.scheme, "all"} and not proxy_bypass(url.host):
        return
    address = (url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))
    for _ in range(2):
        try:
            socket.create_connection(address, CONNECT_SECONDS).close()
        except (OSError, UnicodeError, OverflowError) as error:
            reason = str(error)
        else:
            return
    raise CrossduckError(cannot_reach(base, reason))


def cannot_reach(base: str, reason: str) -> str:
    return f"Cannot reach {base} ({reason}). Check the network, any proxy, and the api_url setting."
