"""A small HTTP server on loopback that speaks LangSmith's API and refuses what LangSmith refuses."""

import json
import secrets
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import ValidationError

from ..common.records import explain
from ..settings import Settings
from . import (
    edit_routes,
    evaluator_routes,
    feedback_routes,
    queue_routes,
    rule_routes,
    run_routes,
    thread_routes,
    workspace_routes,
)
from .engine import Engine
from .queueing import route_scored_runs
from .rate_limits import RateLimits
from .store import Store
from .versions import require_route
from .wire import HttpError, Request, Response

__all__ = ["PracticeServer", "Request", "Response"]

_ROUTES = [
    *workspace_routes.routes,
    *run_routes.routes,
    *thread_routes.routes,
    *feedback_routes.routes,
    *evaluator_routes.routes,
    *rule_routes.routes,
    *queue_routes.routes,
    *edit_routes.routes,
]


class PracticeServer:
    def __init__(self, model_settings: Settings | None = None) -> None:
        self.store = Store(model_settings)
        self.api_key = f"practice-{secrets.token_hex(16)}"
        self.workspace_id = self.store.workspace_id
        self.requests: list[Request] = []
        self.intercept: Callable[[Request, Callable[[], Response]], Response | None] | None = None
        """Sees each request, and a function that serves it. Returning None drops the connection."""
        self.requires_workspace_id = False
        self.rate_limits: RateLimits | None = None
        self._model_settings = model_settings or Settings()
        self._engine = Engine(self.store)
        self.store.score_new_runs = self._engine.catch_up
        self._listener = _Listener(self._answer)
        self.url = f"http://127.0.0.1:{self._listener.server_port}"

    def __enter__(self) -> Self:
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.stopped = True
        self._listener.stop()

    def settings(self, folder: Path) -> Settings:
        account = replace(self._model_settings, api_key=self.api_key, workspace_id=self.workspace_id, project=None)
        return replace(account, endpoint=self.url, folder=folder)

    def is_scoring(self, rule_id: str) -> bool:
        return self._engine.is_scoring(rule_id)

    def finish_scoring(self) -> None:
        self._engine.finish()

    def _answer(self, request: Request) -> Response | None:
        self.requests.append(request)
        return self.intercept(request, lambda: self._serve(request)) if self.intercept else self._serve(request)

    def _serve(self, request: Request) -> Response:
        path = _versioned(request.path)
        if self.rate_limits and (refusal := self.rate_limits.refusal(path, request)):
            return refusal
        tenant = request.headers.get("x-tenant-id")
        try:
            if path != "/v1/info":
                if request.headers.get("x-api-key") != self.api_key:
                    raise HttpError(401, "Invalid token")
                if self.requires_workspace_id and not tenant:
                    return Response(403, {"error": "org_scoped_key_requires_workspace"})
                if tenant and tenant != self.workspace_id:
                    raise HttpError(403, "Forbidden")
            return self._route(path, request)
        except HttpError as error:
            return _error(path, error.status, str(error))
        except ValidationError as error:
            complaints = [{key: dict(entry)[key] for key in ("loc", "msg", "type")} for entry in error.errors()]
            return _error(path, 422, explain(error), complaints)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            return _error(path, 422, f"The request could not be read: {error!r}")

    def _route(self, path: str, request: Request) -> Response:
        require_route(self.store.version, path)
        matches = [(route, match) for route in _ROUTES if (match := route.pattern.fullmatch(path))]
        if not matches:
            raise HttpError(404, "Not Found")
        for route, match in matches:
            if route.method == request.method:
                if route.after_scoring:
                    self._engine.catch_up()
                    route_scored_runs(self.store)
                with self.store.lock if route.locked else nullcontext():
                    return Response(route.status, route.handler(self.store, request, *map(unquote, match.groups())))
        raise HttpError(405, "Method Not Allowed")


def _versioned(path: str) -> str:
    """The path from its version on. `langsmith.Client` sends bare paths, which mean /api/v1."""
    path = path.rstrip("/")
    short = path.removeprefix("/api")
    return short if short.startswith(("/v1/", "/v2/")) else f"/v1{path}"


def _error(path: str, status: int, detail: str, complaints: list[Any] | None = None) -> Response:
    if path.startswith(("/v2/", "/v1/platform/")):
        problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
        return Response(status, problem, {"Content-Type": "application/problem+json"})
    return Response(status, {"error": detail} if path.startswith("/v1/commits/") else {"detail": complaints or detail})


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Response | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, daemon=True)

    def server_bind(self) -> None:
        """HTTPServer's own looks the host's name up, which can take seconds."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Wakes the accepting thread with a connection: `shutdown` would wait for its next poll."""
        self._stopping = True
        socket.create_connection(self.socket.getsockname()).close()
        self._thread.join()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that hung up is no fault of the server's
            super().handle_error(request, client_address)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: _Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent."""

    def _exchange(self) -> None:
        body: Any = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        with suppress(ValueError):
            body = body and json.loads(body)
        url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        response = self.server.answer(Request(self.command, url.path, parse_qs(url.query), headers, body))
        if response is None:
            self.close_connection = True
            return
        payload = b"" if response.status == HTTPStatus.NO_CONTENT else response.body
        payload = payload if isinstance(payload, bytes) else json.dumps(payload, default=str).encode()
        self.send_response(response.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(payload)} | response.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PATCH = do_DELETE = _exchange
