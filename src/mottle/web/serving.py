"""Running a site on this machine alone, until Ctrl-C."""

import mimetypes
import socket
import threading
import webbrowser
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from mottle.errors import MottleError
from mottle.web.guard import Guard

_HOST = "127.0.0.1"


def usual_port(identity: str) -> int:
    """The same each time, since a browser keeps unsent work by port. Below the automatic ones."""
    return 20_000 + zlib.crc32(identity.encode()) % 10_000


def listening(port: int | None, preferred: int) -> socket.socket:
    """On the `port`; without one, on the preferred one or any that is free."""
    try:
        return socket.create_server((_HOST, preferred if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        raise MottleError(
            f"Cannot listen on port {port} ({error.strerror}); choose another with --port."
        ) from error


def serve(
    app: ASGIApp,
    listener: socket.socket,
    *,
    browser: bool,
    on_start: Callable[[str], None],
    on_stop: Callable[[], None],
) -> None:
    """`on_start` gets the address to open, and `on_stop` must end the requests that wait."""

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: Any = None) -> None:
            on_stop()
            await super().shutdown(sockets)

    mimetypes.add_type("text/javascript", ".js")  # Windows can be set to call it plain text
    guard, origin = Guard(app), f"http://{_HOST}:{listener.getsockname()[1]}"
    # Accepted sockets inherit it. Without it, the body of each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    quiet: Any = {"log_level": "error", "access_log": False, "server_header": False}
    config = uvicorn.Config(
        guard, lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=3, **quiet
    )
    on_start(f"{origin}/{guard.token}/")
    if browser:  # a browser in the terminal would not return
        opening = f"{origin}/{guard.ticket}"
        threading.Thread(target=webbrowser.open, args=[opening], daemon=True).start()
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])
