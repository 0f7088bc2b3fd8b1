"""From a request to a call with checked arguments, and from its result to a response."""

import asyncio
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response

from mottle.compute.threads import Stopped, stopping_at
from mottle.errors import MottleError, StorageError, UnreadableError
from mottle.io.folders import as_text
from mottle.web.guard import TooLargeError, limited_body

STATIC = Path(__file__).with_name("static")
_LARGEST_MESSAGE = 2**20


def from_query[Arguments](request: Request, kind: type[Arguments]) -> Arguments:
    return msgspec.convert(dict(request.query_params), kind, strict=False)


async def from_body(request: Request, kind: Any) -> Any:
    body = b"".join([chunk async for chunk in limited_body(request, _LARGEST_MESSAGE)])
    return msgspec.json.decode(body, type=kind)


async def while_wanted(request: Request, call: Callable[[], Any]) -> Response:
    """For a call that changes nothing. It stops early if the page no longer waits for it."""
    gone = threading.Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        gone.set()

    def run() -> Response:
        try:
            with stopping_at(gone):
                return response_for(None if gone.is_set() else call())
        except Stopped:
            return Response(status_code=204)

    watcher = asyncio.create_task(watch())
    try:
        return await run_in_threadpool(run)
    finally:
        watcher.cancel()


def response_for(result: Any) -> Response:
    """A file to download, a picture, a picture with facts about it, or else JSON."""
    if isinstance(result, Path):
        return FileResponse(
            result, filename=as_text(result.name), media_type="application/octet-stream"
        )
    if isinstance(result, bytes):
        return Response(result, media_type="image/png")
    if isinstance(result, tuple):
        return Response(result[0], headers={"facts": json.dumps(result[1])}, media_type="image/png")
    return Response(json.dumps(result), media_type="application/json")


def _refusal(request: Request, error: Exception) -> Response:
    response = response_for(
        {
            "error": str(error),
            "retry": isinstance(error, StorageError),
            "keep": isinstance(error, UnreadableError),
        }
    )
    # A user's mistake is an ordinary answer, which a browser would log if it had an error's status.
    if not isinstance(error, MottleError) or isinstance(error, TooLargeError):
        response.status_code = 413 if isinstance(error, TooLargeError) else 400
    return response


REFUSALS: Any = dict.fromkeys((MottleError, msgspec.MsgspecError, ClientDisconnect), _refusal)
