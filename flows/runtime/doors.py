"""Who may use a home's Prefect server: those who have its secret, and call it by a local name.

Prefect itself checks the secret, on every request to the API and every websocket.
"""

import secrets
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp

SIGN_IN_PATH = "/sign-in"
# Prefect's UI keeps its password under this key. A cookie would also go to every other port.
SIGN_IN_PAGE = """<!doctype html><title>crossduck</title><script>
localStorage.setItem("prefect-password", btoa(location.hash.slice(1)));
location.replace("/");
</script>"""


def new_secret() -> str:
    """A user and a password, as HTTP's Basic scheme takes them."""
    return f"crossduck:{secrets.token_hex(24)}"


def guarded(app: "ASGIApp") -> "ASGIApp":
    """A web page can point a name of its own at 127.0.0.1, and must then get nothing."""
    from starlette.middleware.trustedhost import TrustedHostMiddleware
    from starlette.responses import HTMLResponse
    from starlette.types import Receive, Scope, Send

    async def with_sign_in(scope: Scope, receive: Receive, send: Send) -> None:
        is_sign_in = scope["type"] == "http" and scope["path"] == SIGN_IN_PATH
        await (HTMLResponse(SIGN_IN_PAGE) if is_sign_in else app)(scope, receive, send)

    return TrustedHostMiddleware(with_sign_in, ["127.0.0.1", "localhost", "[::1]"])
