"""The addresses of the drawing pad. None of them takes a path."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mottle.ink.pad import Pad
from mottle.web.calls import REFUSALS, STATIC, from_body, response_for


@dataclass
class _Drawing:
    strokes: list[list[tuple[float, float]]]
    label: Annotated[str, msgspec.Meta(max_length=200)] = ""


def pad_site(pad: Pad) -> Starlette:
    async def page(request: Request) -> Response:
        return FileResponse(STATIC / "pad.html")

    async def read(request: Request) -> Response:
        drawing = await from_body(request, _Drawing)
        reading = await run_in_threadpool(pad.model.read, drawing.strokes)
        return response_for(reading.as_dict() | {"probabilities": pad.model.method == "elastic"})

    async def teach(request: Request) -> Response:
        drawing = await from_body(request, _Drawing)
        await run_in_threadpool(pad.teach, drawing.strokes, drawing.label)
        return response_for({"file": pad.samples.name})

    routes = [
        Route("/", page),
        Route("/read", read, methods=["POST"]),
        Route("/teach", teach, methods=["POST"]),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    return Starlette(routes=routes, exception_handlers=REFUSALS)
