"""Requests to LangSmith: one endpoint, our own retries, and errors that say what to do."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, count, islice
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from ..common import progress
from ..common.records import Json
from ..common.together import side_by_side
from ..errors import BadInput, InfrastructureError
from ..settings import Settings, host_of
from ..traces.run import moment
from .failures import Refused, Unsettled, failure_of, unless
from .pacing import Pacer

if TYPE_CHECKING:
    from tenacity import RetryCallState

__all__ = ["NO_SUCH_ROUTE", "PAGE_SIZE", "Api", "Refused", "Unsettled", "by_cursor", "unless"]

FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_FACTOR = 40
RETRY_SECONDS = 130
"""No attempt starts later than this. It leaves room for two whole minutes that a server asks us to wait."""
TIMEOUT_SECONDS = 30
PAGE_SIZE = 100
MOST_PAGES_AHEAD = 4
FOUND_IN_PLACE = "evalsmith_found_in_place"
"""Set by `create_once` on an object that someone else made first."""
NO_SUCH_ROUTE = (400, 404, 405, 422, 501)
"""A route that a server lacks can land on another: 0.16 and 0.17 read /runs/rules as a run with a bad id."""


class Api:
    def __init__(self, settings: Settings) -> None:
        from langsmith import DefaultHttpxClient, Langsmith

        _check(settings)
        self.settings = settings
        self._missing_routes: set[str] = set()
        self._pacer = Pacer()
        self._client = Langsmith(
            # This client reads neither LANGSMITH_ENDPOINT nor LANGSMITH_WORKSPACE_ID, and adds /api itself.
            base_url=re.sub(r"(/api(/v1)?)?/*$", "", settings.endpoint),
            api_key=settings.api_key,
            tenant_id=settings.workspace_id,
            max_retries=0,  # it would resend POSTs, and LangSmith has no idempotency keys
            timeout=TIMEOUT_SECONDS,
            # A redirect would carry the key to another host, and a proxy cannot reach the practice workspace.
            http_client=DefaultHttpxClient(
                follow_redirects=False, trust_env=urlsplit(settings.endpoint).hostname != "127.0.0.1"
            ),
        )

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """One attempt. Writes call this inside `retrying`, after looking for what an earlier attempt left."""
        import langsmith

        options = {"params": {name: value for name, value in query.items() if value is not None}}
        arguments = {"cast_to": type(None) if method == "DELETE" else object} | ({} if body is None else {"body": body})
        try:
            with self._pacer.turn_of(path):
                reply = getattr(self._client, method.lower())(path, options=options, **arguments)
        except langsmith.APIStatusError as error:
            said = " ".join(self.settings.without_keys(error.response.text).split())[:300]
            raise failure_of(f"{method} {path}", self._host, error.status_code, said, error.response.headers) from None
        except (langsmith.APIConnectionError, ValueError) as error:
            cause = "timed out" if isinstance(error, langsmith.APITimeoutError) else "cannot be reached"
            raise Unsettled(f"LangSmith at {self._host} {cause}. Check LANGSMITH_ENDPOINT and the network.") from None
        if method != "DELETE" and not isinstance(reply, dict | list):
            raise Unsettled(f"{self._host} did not answer with JSON. LANGSMITH_ENDPOINT must be the API, not the site.")
        return reply

    def retrying[T](self, attempt: Callable[[], T]) -> T:
        """Rides out a passing fault. A lasting one comes out as an error that no outer loop retries."""
        from tenacity import Retrying, retry_if_exception_type, stop_before_delay

        seen: Counter[type[Unsettled]] = Counter()

        def is_lasting(state: "RetryCallState") -> bool:
            # Each kind is counted apart, so that one 502 at the end of a rate limit does not waste the wait.
            kind = type(_fault(state))
            seen[kind] += 1
            return seen[kind] >= kind.attempts or stop_before_delay(RETRY_SECONDS)(state)

        try:
            return Retrying(
                retry=retry_if_exception_type(Unsettled),
                stop=is_lasting,
                wait=_delay,
                before_sleep=_announce,
                reraise=True,
            )(attempt)
        except Unsettled as error:
            raise InfrastructureError(str(error)) from None

    def get(self, path: str, **query: Any) -> Any:
        return self.retrying(lambda: self.send("GET", path, **query))

    def find(self, path: str, **query: Any) -> Any:
        """Like `get`, but None for what does not exist."""
        return unless(404, lambda: self.get(path, **query))

    def query(self, path: str, body: Json) -> Any:
        """A POST that changes nothing."""
        return self.retrying(lambda: self.send("POST", path, {k: v for k, v in body.items() if v is not None}))

    def delete(self, path: str, **query: Any) -> None:
        # 404 means that an attempt whose reply was lost has done it.
        unless(404, lambda: self.retrying(lambda: self.send("DELETE", path, **query)))

    def listing(self, path: str, older: Callable[[], Iterable[Json]], **query: Any) -> Iterator[Json]:
        """Every item of a v2 list, or of `older` on a server from before that list."""
        newer = by_cursor(lambda cursor: self.get(path, page_size=PAGE_SIZE, cursor=cursor, **query))
        return self.newer_or_older(path, newer, older, plainest=lambda: self.get(path, page_size=1))

    def newer_or_older(
        self, path: str, newer: Iterator[Json], older: Callable[[], Iterable[Json]], plainest: Callable[[], object]
    ) -> Iterator[Json]:
        """The rows of a v2 route, or of its predecessor on a server that lacks it.

        The status alone cannot tell a missing route from a bad request. `plainest` asks the same route with nothing
        to object to: if that is answered, the refusal was real.
        """
        if path not in self._missing_routes:
            try:
                return _started(newer)
            except Refused as refusal:
                if refusal.status not in NO_SUCH_ROUTE or _is_answered(plainest):
                    raise
        rows = _started(iter(older()))
        self._missing_routes.add(path)
        return rows

    def lacks(self, path: str) -> bool:
        """Whether this v2 route has been found missing."""
        return path in self._missing_routes

    def by_offset(self, path: str, most: int | None = None, /, **query: Any) -> Iterator[Json]:
        """The longer a list has proved, the more of its pages are asked for at once."""

        def page_at(offset: int) -> list[Json]:
            page: list[Json] = self.get(path, limit=PAGE_SIZE, offset=offset, **query)
            return page

        offsets = count(0, PAGE_SIZE) if most is None else iter(range(0, most, PAGE_SIZE))
        pages_read = 0
        while ahead := list(islice(offsets, min(max(pages_read, 1), MOST_PAGES_AHEAD))):
            for page in side_by_side(page_at, ahead):
                yield from page
                if len(page) < PAGE_SIZE:
                    return
            pages_read += len(ahead)

    def create_once(self, existing: Callable[[], list[Json]], path: str, body: Json) -> Json:
        """Creates the object unless `existing` finds it, and leaves exactly one.

        A lost request can land after its replacement, and another job may be doing the same. LangSmith has no locks,
        so everyone looks again afterwards, and agrees on the oldest.
        """
        sent = 0

        def attempt() -> Json:
            nonlocal sent
            if found := existing():
                return min(found, key=_age_rank)
            sent += 1
            reply: Json = self.send("POST", path, body)
            return reply.get("evaluator") or reply

        made = self.retrying(attempt)
        if not sent:
            return made | {FOUND_IN_PLACE: True}
        twins = {twin["id"]: twin for twin in (made, *existing())}
        oldest = min(twins.values(), key=_age_rank)
        # After one request only `made` is ours, and another job takes away its own.
        for surplus in (twins.keys() if sent > 1 else {made["id"]}) - {oldest["id"]}:
            self.delete(f"{path}/{surplus}")
        return oldest | {FOUND_IN_PLACE: sent == 1 and oldest["id"] != made["id"]}

    @property
    def _host(self) -> str:
        return host_of(self.settings.endpoint)


def _age_rank(row: Json) -> tuple[datetime, str]:
    return moment(row.get("created_at") or "1970-01-01"), row["id"]


def by_cursor(page_at: Callable[[str | None], Json]) -> Iterator[Json]:
    cursor = None
    while True:
        page = page_at(cursor)
        yield from page.get("items") or []
        if not (cursor := page.get("next_cursor")):
            return


def _started(rows: Iterator[Json]) -> Iterator[Json]:
    """Fetches the first page now, so that a refusal is raised here."""
    return chain(list(islice(rows, 1)), rows)


def _is_answered(request: Callable[[], object]) -> bool:
    try:
        request()
    except Refused as refusal:
        if refusal.status not in NO_SUCH_ROUTE:
            raise
        return False
    return True


def _fault(state: "RetryCallState") -> Unsettled:
    return cast(Unsettled, state.outcome and state.outcome.exception())


def _delay(state: "RetryCallState") -> float:
    factor = min(2.0 ** (state.attempt_number - 1), LONGEST_DELAY_FACTOR)
    return max(FIRST_DELAY_SECONDS * factor * random.uniform(1, 1.2), _fault(state).retry_after)


def _announce(state: "RetryCallState") -> None:
    progress.report(f"{_fault(state).notice}; trying again in {max(state.upcoming_sleep, 1):.0f} s")


def _check(settings: Settings) -> None:
    if not settings.api_key:
        raise BadInput(
            "LANGSMITH_API_KEY is not set. Set it in the environment or in .env. "
            "With no account, use --traces PATH on an export, or run `evalsmith demo`."
        )
    if not re.fullmatch(r"https?://[\w.:@%\[\]-]+(/\S*)?", settings.endpoint):
        raise BadInput("LANGSMITH_ENDPOINT must be a URL, such as https://eu.api.smith.langchain.com.")
    for name, value in (("LANGSMITH_API_KEY", settings.api_key), ("LANGSMITH_WORKSPACE_ID", settings.workspace_id)):
        if not re.fullmatch(r"[!-~]*", value or ""):
            raise BadInput(f"{name} holds a space or a special character. Copy it again.")
