"""Sending messages with Apprise. An address holds secrets, so none leaves this module whole."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from crossduck.core.errors import CrossduckError, UsageError, gist
from crossduck.core.settings import Addresses

_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)$")
_PLAIN_SERVICES = ("mailto", "json", "xml", "form")
# The first character of what a chat service makes a mention or a disguised link of.
_CHAT_SYNTAX = re.compile(r"<(?=[!@#]|\w+:|at>)|!(?=\w+[>|])|(?<!\w)@(?=\w)|\](?=\()")


class Message(msgspec.Struct, omit_defaults=True):
    title: str
    body: str
    kind: str = "info"
    # The places in the list of addresses that have it already.
    delivered_to: list[str] = []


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
    """Empty the outbox in order, saving after each delivery. One address holds up no other.

    An address that cannot be used is an error also when there is nothing to send.
    """
    failures: list[str] = []
    places: set[str] = set()
    for position, address in enumerate(_listed(addresses)):
        try:
            services = _services(address)
        except UsageError as error:
            failures.append(str(error))
            places.add("unusable")
            continue
        for number, service in enumerate(services):
            places.add(place := f"{position}.{number}")
            for message in [each for each in outbox if place not in each.delivered_to]:
                if cause := _send(service, message):
                    cause = gist(_scrubbed(cause, address))
                    failures.append(f"Could not send to {masked(address)} ({cause}).")
                    break
                message.delivered_to.append(place)
                save()
    outbox[:] = [each for each in outbox if places.difference(each.delivered_to)]
    save()
    if failures:
        raise CrossduckError(" ".join(failures))


def _send(service: Any, message: Message) -> str | None:
    """Gives the cause of a failure."""
    from apprise import Apprise, NotifyFormat, NotifyType

    body = message.body
    is_plain = service.url(privacy=True).startswith(_PLAIN_SERVICES)
    if not is_plain or service.notify_format == NotifyFormat.MARKDOWN:
        # A space of no width keeps chat syntax text, whatever the service renders.
        body = _CHAT_SYNTAX.sub("\\g<0>\u200b", body)
    with _captured_warnings() as warnings:
        if Apprise(service).notify(
            body, message.title, NotifyType(message.kind), NotifyFormat.TEXT
        ):
            return None
        return warnings[0].getMessage() if warnings else "no reason was given"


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


def _services(address: str) -> list[Any]:
    from apprise import Apprise

    if unset := _unset_variables(address):
        raise UsageError(f"The address needs the variable {unset[0]}. Set it where crossduck runs.")
    services = Apprise()
    with _captured_warnings():
        is_usable = services.add(_filled_in(address)) and len(services)
    if not is_usable:
        raise UsageError(
            f"Apprise cannot use the address {masked(address)!r}. Write it as "
            "mailtos://user:password@example.org?to=you@example.org, as slack://A/B/C, or for a "
            "webhook as jsons://host/path."
        )
    return list(services)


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
