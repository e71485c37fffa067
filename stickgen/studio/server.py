"""The studio's HTTP server, which answers only its own page on this machine."""

import asyncio
import json
import re
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import PurePath
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Template
from pydantic import ValidationError

from stickgen.errors import StickgenError
from stickgen.generate import controls
from stickgen.motion.write import formats
from stickgen.motion.write.camera import CAMERAS
from stickgen.motion.write.player import player_script
from stickgen.studio import requests
from stickgen.studio.requests import Export, Part, Settings
from stickgen.studio.takes import Takes

T = TypeVar("T")

MAX_REQUEST_BYTES = 128 * 1024
FIRST_PROMPT = "a person walks forward"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)  # Any port: an SSH tunnel has its own.
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server:
    def __init__(self, takes: Takes) -> None:
        self._takes, self._files = takes, _page_files()
        self._worker = ThreadPoolExecutor(1)  # One job at a time bounds the memory, and gives that job every core.

    def warm_up(self) -> None:
        """Load the default model and its text encoder, and run them once."""
        self._worker.submit(self._takes.make, Settings(parts=[Part(prompt=FIRST_PROMPT, seconds=1)])).result()

    def run(self, listener: socket.socket) -> None:
        """Serve until SIGINT or SIGTERM."""
        app = web.Application(client_max_size=MAX_REQUEST_BYTES, middlewares=[_own_page_only, _refusals])
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/api/models", self._models)
        app.router.add_post("/api/takes", self._make)
        app.router.add_post("/api/command", self._command)
        app.router.add_post("/api/download", self._download)
        for route in self._files:
            app.router.add_get(route, self._file)
        # A request whose page has gone is dropped from the worker's queue.
        web.run_app(app, sock=listener, print=None, handler_cancellation=True, shutdown_timeout=1)

    async def _file(self, request: web.Request) -> web.Response:
        content_type = _CONTENT_TYPES[PurePath(request.path).suffix or ".html"]
        return web.Response(text=self._files[request.path], content_type=content_type)

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"models": self._takes.models.names(), "default": self._takes.models.default()})

    async def _make(self, request: web.Request) -> web.Response:
        settings = Settings.model_validate_json(await request.read())
        return web.json_response({"takes": await self._work(self._takes.make, settings)})

    async def _command(self, request: web.Request) -> web.Response:
        return web.json_response({"command": self._takes.command(Export.model_validate_json(await request.read()))})

    async def _download(self, request: web.Request) -> web.Response:
        download = await self._work(self._takes.download, Export.model_validate_json(await request.read()))
        about = json.dumps({"name": download.name, "warnings": download.warnings})  # One line of ASCII.
        return web.Response(body=download.content, headers={"Stickgen-Download": about})

    async def _work(self, job: Callable[[Any], T], argument: Any) -> T:
        return await asyncio.wrap_future(self._worker.submit(job, argument))


def _page_files() -> dict[str, str]:
    """Return the text of each file by its route."""
    folder = files(__package__).joinpath("page")
    texts = {
        f"/{file.name}": file.read_text(encoding="utf-8")
        for file in folder.iterdir()
        if PurePath(file.name).suffix in _CONTENT_TYPES
    }
    page = Template(texts.pop("/index.html"), autoescape=True).render(
        prompt=FIRST_PROMPT, cameras=CAMERAS, controls=controls, formats=formats, requests=requests
    )
    return texts | {"/": page, "/player.js": player_script()}


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Refuse other sites: by Origin if they call this address, and by Host if they point their own name at it."""
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host) or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return _error(403, "The studio answers only its own page, at 127.0.0.1 or localhost.")
    return await handler(request)


@web.middleware
async def _refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        problem = error.errors()[0]
        return _error(400, f"{'.'.join(map(str, problem['loc'])) or 'The request'}: {problem['msg']}.")
    except (StickgenError, OSError) as error:
        return _error(400, str(error))
    except web.HTTPRequestEntityTooLarge:
        return _error(413, f"The request is over {MAX_REQUEST_BYTES // 1024} KB. Shorten the prompts or the path.")


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
