"""Sending messages with Apprise. An address holds secrets, so none leaves this module whole."""

import hashlib
import logging
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import quote, unquote

from crossduck.core.errors import CrossduckError, UsageError, gist
from crossduck.core.settings import Addresses
from crossduck.outputs.notify.message import Message, as_markdown, for_chat

_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")
_PLAIN_SERVICES = ("mailto", "json", "xml", "form")
# More is not read in a chat, whatever the service would take.
_MOST_CHARACTERS = 1800
# With these codes, HTTP and SMTP refuse a message for what it holds.
_REFUSAL = re.compile(r"\b(400|413|414|422|552)\b")
_FAULTS_OF_A_DEAD_ADDRESS = 3


def masked(addresses: Addresses) -> str:
    """Any part after the scheme may be the secret, even the one that looks like a host."""
    shown = []
    for address in _listed(addresses):
        scheme = re.match(r"\w+://", address)
        hidden = f"{scheme[0] if scheme else ''}..."
        shown.append(address if _VARIABLE.fullmatch(address) else hidden)
    return ", ".join(shown)


def check_addresses(addresses: Addresses) -> list[str]:
    """Refuse a wrong one. Give the variables that are not set here, though they may be later."""
    unset = []
    for address in _listed(addresses):
        if names := _unset_variables(address):
            unset += names
        else:
            _services(address)
    return unset


def deliver(outbox: list[Message], addresses: Addresses, save: Callable[[], None]) -> None:
    """Empty the outbox in order, saving after each delivery. No address or message blocks another.

    An address that cannot be used is an error also when there is nothing to send.
    """
    failures: list[str] = []
    digests: set[str] = set()
    for address in _listed(addresses):
        try:
            services = _services(address)
        except UsageError as error:
            failures.append(str(error))
            digests.add("unusable")
            continue
        for url, service in services.items() if outbox else ():
            digests.add(digest := _digest(url))
            if cause := _deliver_to(service, digest, outbox, save):
                cause = gist(_scrubbed(cause, address))
                failures.append(f"Could not send to {masked(address)} ({cause}).")
    outbox[:] = [each for each in outbox if digests.difference(each.delivered_to)]
    save()
    if failures:
        raise CrossduckError(" ".join(failures))


def _deliver_to(
    service: Any, digest: str, outbox: list[Message], save: Callable[[], None]
) -> str | None:
    """Gives the cause of the last failure."""
    waiting = [message for message in outbox if digest not in message.delivered_to]
    failed: list[tuple[Message, str]] = []
    faults = 0
    for place, message in enumerate(waiting):
        # Each try at a dead address can cost a timeout, or count against a password.
        if faults >= _FAULTS_OF_A_DEAD_ADDRESS and message is not waiting[-1]:
            continue
        cause = _send(service, message, message.texts())
        if cause and _REFUSAL.search(cause):
            cause = _send(service, message, [message.shortest_text()])
        if cause:
            failed.append((message, cause))
            faults += not _REFUSAL.search(cause)
            continue
        outdated = [each for each in waiting[:place] if message.feed and each.feed == message.feed]
        for each in [*outdated, message]:
            each.delivered_to.append(digest)
        faults = 0
        save()
    causes = [cause for message, cause in failed if digest not in message.delivered_to]
    return causes[-1] if causes else None


def _send(service: Any, message: Message, texts: Iterable[str]) -> str | None:
    """Send the first of the texts that fits, or else the last. Gives the cause of a failure."""
    from apprise import Apprise, NotifyFormat, NotifyType, OverflowMode
    from apprise.conversion import convert_between

    target = service.resolve_format(NotifyFormat.TEXT)
    source = NotifyFormat.MARKDOWN if target == NotifyFormat.MARKDOWN else NotifyFormat.TEXT
    is_plain = service.url(privacy=True).startswith(_PLAIN_SERVICES)
    marked_up = as_markdown if source == NotifyFormat.MARKDOWN else str if is_plain else for_chat
    # Some services put the title into the body, with a few characters around it.
    room = service.body_maxlen - len(message.title) - 16
    lines = service.body_max_line_count or math.inf
    for text in texts:
        body = marked_up(text)
        fits = len(convert_between(source, target, body)) <= room and body.count("\n") + 1 < lines
        if fits and len(text) <= _MOST_CHARACTERS:
            break
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.SPLIT
    title = marked_up(message.title) if service.title_maxlen <= 0 else message.title
    with _captured_warnings() as warnings:
        if Apprise(service).notify(body, title, NotifyType(message.kind), source):
            return None
        return warnings[0].getMessage() if warnings else "no reason was given"


def _digest(url: str) -> str:
    """A slow one, as it is stored and the address may hold a weak password."""
    return hashlib.pbkdf2_hmac(
        "sha256", url.encode(errors="replace"), b"crossduck", 50_000, 8
    ).hex()


def _listed(addresses: Addresses) -> list[str]:
    listed = [addresses] if isinstance(addresses, str) else addresses or []
    return [address.strip() for address in listed]


def _unset_variables(address: str) -> list[str]:
    names = [braced or bare for braced, bare in _VARIABLE.findall(address)]
    return [name for name in names if not os.environ.get(name)]


def _filled_in(address: str) -> str:
    def value(found: re.Match[str]) -> str:
        text = os.environ[found[1] or found[2]].strip()
        # A password may hold what would end its part of the address.
        is_password = re.fullmatch(r"\w+://[^/@]*:", address[: found.start()])
        return quote(text, safe="") if is_password and address[found.end() :][:1] == "@" else text

    return _VARIABLE.sub(value, address)


def _services(address: str) -> dict[str, Any]:
    """By their URLs, of which an address may hold several."""
    from apprise import Apprise
    from apprise.utils.parse import parse_urls

    if unset := _unset_variables(address):
        raise UsageError(f"The address needs the variable {unset[0]}. Set it where crossduck runs.")
    with _captured_warnings():
        services = {url: Apprise.instantiate(url) for url in parse_urls(_filled_in(address))}
    if not services or None in services.values():
        raise UsageError(
            f"Apprise cannot use the address {masked(address)!r}. Write it as "
            "mailtos://user:password@example.org?to=you@example.org, as slack://A/B/C, or for a "
            "webhook as jsons://host/path."
        )
    return services


def _scrubbed(text: str, address: str) -> str:
    parts = re.split(r"[/:@?&=,#\s]+", _filled_in(address).partition("://")[2])
    forms = {form for part in parts for form in (part, unquote(part), quote(part, safe=""))}
    for form in sorted(forms, key=len, reverse=True):
        if len(form) > 3:
            text = re.sub(re.escape(form), "...", text, flags=re.IGNORECASE)
    return text


@contextmanager
def _captured_warnings() -> Iterator[list[logging.LogRecord]]:
    """These libraries log addresses, so their records go no further."""
    captured = BufferingHandler(capacity=1000)
    captured.setLevel(logging.WARNING)
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("apprise", "urllib3")):
            stack.callback(setattr, logger, "propagate", logger.propagate)
            stack.callback(logger.removeHandler, captured)
            logger.propagate = False
            logger.addHandler(captured)
        yield captured.buffer
