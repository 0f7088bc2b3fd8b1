"""Who may ask the server, and how much they may send."""

import secrets
from collections.abc import AsyncIterator

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mottle.errors import MottleError

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # the address is the secret
    "cache-control": "no-store",
}


class Guard:
    """Lets through requests under `/<token>/` that are addressed to this machine, from this page.

    A browser is started with `/<ticket>`, since other users can read a command's arguments. That
    leads to the page once.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self.token = app, secrets.token_urlsafe(24)
        self.ticket: str | None = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(scope)
        inner = {**scope, "root_path": f"/{self.token}"}
        await (answer or self._app)(inner, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers, first = Headers(scope=scope), scope["path"].split("/")[1:2]
        host, given = headers.get("host", ""), "".join(first).encode()
        # Any port, for a tunnel; another name could be one that an attacker points here.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return PlainTextResponse("Mottle answers only at 127.0.0.1 or localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Mottle answers only its own page.", 403)
        if self.ticket and secrets.compare_digest(given, self.ticket.encode()):
            self.ticket = None
        elif not secrets.compare_digest(given, self.token.encode()):
            return PlainTextResponse(
                "Open the whole address that Mottle printed when it started.", 403
            )
        elif scope["path"].count("/") > 1:
            return None
        return RedirectResponse(f"/{self.token}/")


class TooLargeError(MottleError):
    pass


async def limited_body(request: Request, most: int) -> AsyncIterator[bytes]:
    """It is refused by its stated length before any is read, or else as it arrives."""
    error = TooLargeError(
        f"That is over the limit of {most // 2**20:,} MiB for one upload; give large files to "
        "`mottle paint` on the command line."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise error
    async for chunk in request.stream():
        if (most := most - len(chunk)) < 0:
            raise error
        yield chunk
