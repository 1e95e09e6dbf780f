"""Serves the review page, to this machine alone and only at an address that cannot be guessed."""

import json
import secrets
import socket
from importlib.resources import files
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from ...common.records import Json, explain
from ...errors import EvalsmithError
from ...settings import Settings
from .markup import passages_for_page
from .queues import Judgement, ReviewQueue, ReviewRun

OWN_HOSTS = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ASSETS = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
    "transcript.js": ("transcript.js", "text/javascript"),
}


class ReviewServer:
    """The handlers that touch labels are coroutines that never yield midway, so they run one at a time."""

    def __init__(self, queue: ReviewQueue, settings: Settings) -> None:
        self._queue, self._settings = queue, settings
        self._token = secrets.token_urlsafe(24)
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{self._token}/"
        routes = [
            Route("/queue", self._whole_queue),
            Route("/outcome", self._outcome),
            Route("/runs/{place:int}", self._transcript),
            Route("/runs/{place:int}", self._answer, methods=["POST"]),
            Route("/finish", self._finish, methods=["POST"]),
            Route("/{name:path}", _asset),
        ]
        app = Starlette(
            routes=[Mount(f"/{self._token}", routes=routes)],
            middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._guard)],
        )
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))

    def serve(self) -> None:
        """Until the page says that the person has finished, or Ctrl-C."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _guard(self, request: Request, handle: RequestResponseEndpoint) -> Response:
        # Another site can point its own name at this machine, but the browser still sends that name.
        host = request.headers.get("host", "").partition(":")[0]
        token = request.scope["path"].removeprefix("/").partition("/")[0]
        response: Response
        if host not in OWN_HOSTS or not secrets.compare_digest(token.encode(), self._token.encode()):
            response = PlainTextResponse("Open the address that `evalsmith review` printed.", 403)
        else:
            try:
                response = await handle(request)
            except (EvalsmithError, OSError) as error:
                response = PlainTextResponse(self._settings.without_keys(str(error)), 500)
        response.headers.update(HEADERS)
        return response

    async def _whole_queue(self, _: Request) -> Response:
        queue = self._queue
        runs = list(map(self._standing, queue.runs))
        return _json({"title": queue.title, "question": queue.question, "noun": queue.unit.name.title(), "runs": runs})

    async def _outcome(self, _: Request) -> Response:
        blocks = [block.model_dump() for block in self._queue.outcome()]
        return _json({"blocks": blocks, "disagreements": self._queue.disagreements()})

    def _transcript(self, request: Request) -> Response:
        run = self._run(request)
        return _json(passages_for_page(self._queue.whole(run), run.quote))

    async def _answer(self, request: Request) -> Response:
        run = self._run(request)
        try:
            judgement = Judgement.model_validate_json(await request.body())
        except ValidationError as error:
            raise HTTPException(400, explain(error)) from None
        self._queue.answer(run, judgement)
        return _json(self._standing(run))

    async def _finish(self, _: Request) -> Response:
        self.stop()
        return _json({})

    def _run(self, request: Request) -> ReviewRun:
        place: int = request.path_params["place"]
        if place >= len(self._queue.runs):
            raise HTTPException(404)
        return self._queue.runs[place]

    def _standing(self, run: ReviewRun) -> Json:
        revealed = self._queue.revealed(run)
        return run.judgement.model_dump() | {
            "id": run.id,
            "remark": run.remark,
            "isAsked": run.is_asked,
            "revealed": revealed.model_dump() if revealed else None,
        }


async def _asset(request: Request) -> Response:
    if request.path_params["name"] not in _ASSETS:
        raise HTTPException(404)
    name, media_type = _ASSETS[request.path_params["name"]]
    return Response(files(__package__).joinpath(name).read_bytes(), media_type=media_type)


def _json(document: Any) -> Response:
    """As ASCII, since a trace can hold half of a character, which UTF-8 cannot."""
    return Response(json.dumps(document), media_type="application/json")
