"""Requests, replies and routes, and the paging that the routes share."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..common.records import Json

LARGEST_PAGE = 100


class HttpError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    """Parsed JSON; None when there is no body, and bytes when it is not JSON."""

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and not self.path.rstrip("/").endswith(("/query", "/stats", "/validate"))

    @property
    def given(self) -> Json:
        return without_nulls(self.body)

    def required(self, name: str) -> str:
        if not self.param(name):
            raise HttpError(422, f"{name} is required")
        return self.param(name)

    def param(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[-1]

    def flag(self, name: str) -> bool:
        return self.param(name).lower() == "true"

    def number(self, name: str, default: int, least: int, most: int = 2**31) -> int:
        text = self.param(name, str(default))
        if not text.isdecimal() or not least <= int(text) <= most:
            raise HttpError(422, f"{name} must be between {least} and {most}")
        return int(text)

    def choices(self, name: str, allowed: Collection[str]) -> list[str]:
        if not set(given := self.query.get(name, [])) <= set(allowed):
            raise HttpError(422, f"{name} must be one of {', '.join(allowed)}")
        return given

    def narrow(self, rows: Iterable[Json], name_field: str = "name", /, **fields: str) -> list[Json]:
        """The rows that match `name_contains`, and each given parameter in the field named for it."""
        wanted = {column: self.query[name] for name, column in fields.items() if name in self.query}
        part = self.param("name_contains").lower()
        return [
            row
            for row in rows
            if all(row.get(column) in values for column, values in wanted.items())
            and part in row.get(name_field, "").lower()
        ]

    def offset_page(self, rows: list[Json]) -> list[Json]:
        start = self.number("offset", 0, 0)
        return rows[start : start + self.number("limit", LARGEST_PAGE, 1, LARGEST_PAGE)]

    def cursor_page(self, rows: list[Json], size: int | None = None) -> Json:
        start = self.number("cursor", 0, 0)
        end = start + (size or self.number("page_size", LARGEST_PAGE, 1, LARGEST_PAGE))
        return {"items": rows[start:end], "next_cursor": str(end) if end < len(rows) else None}


@dataclass
class Response:
    status: int
    body: Any
    """JSON, or bytes to send as they are."""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Route:
    method: str
    pattern: re.Pattern[str]
    handler: Callable[..., Any]
    status: int
    after_scoring: bool
    locked: bool


class Routes(list[Route]):
    def add[Handler: Callable[..., Any]](
        self, endpoint: str, status: int = 200, *, after_scoring: bool = False, locked: bool = True
    ) -> Callable[[Handler], Handler]:
        """A handler takes the store, the request and each `*` of the path.

        `after_scoring` marks a route that shows scores or changes how they are made: earlier traffic is scored first.
        """
        method, path = endpoint.split()

        def register(handler: Handler) -> Handler:
            self.append(Route(method, re.compile(path.replace("*", "([^/]+)")), handler, status, after_scoring, locked))
            return handler

        return register


def without_nulls(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def found(rows: Mapping[str, Json], key: str, noun: str) -> Json:
    if key not in rows:
        raise HttpError(404, f"{noun} not found")
    return rows[key]
