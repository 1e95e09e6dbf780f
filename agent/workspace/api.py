"""Requests to LangSmith: one endpoint, our own retries, and errors that say what to do."""

import random
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, stop_after_delay

from ..common import progress
from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..settings import Settings

ATTEMPTS = 6
FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_SECONDS = 60
TIMEOUT_SECONDS = 30
PAGE_SIZE = 100


class Refused(InfrastructureError):
    """LangSmith understood, and sending the same again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unsettled(InfrastructureError):
    """A fault that may pass. A write that ends so may or may not have happened."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Api:
    def __init__(self, settings: Settings) -> None:
        from langsmith import DefaultHttpxClient, Langsmith

        _check(settings)
        self.settings = settings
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
            reply = getattr(self._client, method.lower())(path, options=options, **arguments)
        except langsmith.APIStatusError as error:
            raise self._failure(f"{method} {path}", error.response) from None
        except (langsmith.APIConnectionError, ValueError) as error:
            cause = "timed out" if isinstance(error, langsmith.APITimeoutError) else "cannot be reached"
            raise Unsettled(f"LangSmith at {self._host} {cause}. Check LANGSMITH_ENDPOINT and the network.") from None
        if method != "DELETE" and not isinstance(reply, dict | list):
            raise Unsettled(f"{self._host} did not answer with JSON. LANGSMITH_ENDPOINT must be the API, not the site.")
        return reply

    def retrying[T](self, attempt: Callable[[], T]) -> T:
        """Rides out a passing fault. A lasting one comes out as an error that no outer loop retries."""
        try:
            return Retrying(
                retry=retry_if_exception_type(Unsettled),
                stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(2 * LONGEST_DELAY_SECONDS),
                wait=_delay,
                before_sleep=lambda _: progress.report("LangSmith did not answer; trying again"),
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

    def listing(self, path: str, older: Callable[[], Iterator[Json]], **query: Any) -> Iterator[Json]:
        """Every item of a v2 list, or of `older` on a server from before that list."""
        page = self.find(path, page_size=PAGE_SIZE, **query)
        if page is None:
            yield from older()
            return
        yield from page.get("items") or []
        while cursor := page.get("next_cursor"):
            page = self.get(path, page_size=PAGE_SIZE, cursor=cursor, **query)
            yield from page.get("items") or []

    def by_offset(self, path: str, **query: Any) -> Iterator[Json]:
        for offset in count(0, PAGE_SIZE):
            page = self.get(path, limit=PAGE_SIZE, offset=offset, **query)
            yield from page
            if len(page) < PAGE_SIZE:
                return

    def create_once(self, existing: Callable[[], list[Json]], path: str, body: Json) -> Json:
        """Creates the object unless `existing` finds it, and leaves exactly one however often the request is lost."""
        sent = 0

        def attempt() -> Json:
            nonlocal sent
            if found := existing():
                return found[0]
            sent += 1
            reply: Json = self.send("POST", path, body)
            return reply.get("evaluator") or reply

        made = self.retrying(attempt)
        if sent > 1:  # a request that timed out can land after its replacement
            for twin in existing():
                if twin["id"] != made["id"]:
                    self.delete(f"{path}/{twin['id']}")
        return made

    @property
    def _host(self) -> str:
        return urlsplit(self.settings.endpoint).netloc.rpartition("@")[2]

    def _failure(self, request: str, response: Any) -> InfrastructureError:
        status = response.status_code
        said = " ".join(self.settings.without_keys(response.text).split())[:300]
        if status in (408, 429) or status >= 500:
            header = response.headers.get("Retry-After", "")
            # Rate limits are counted over ten seconds, so quick retries would all fall in one window.
            wait = float(header) if re.fullmatch(r"\d+(\.\d+)?", header) else 10 * FIRST_DELAY_SECONDS * (status == 429)
            return Unsettled(f"LangSmith keeps answering {status} to {request}: {said} Try again later.", wait)
        if status == 401:
            advice = "The key is wrong, expired or for another region: check LANGSMITH_API_KEY and LANGSMITH_ENDPOINT."
            return Refused(f"LangSmith at {self._host} refused the API key (401). {advice}", status)
        if status == 403 and "org_scoped_key_requires_workspace" in said:
            return Refused(
                "This API key spans an organisation. Set LANGSMITH_WORKSPACE_ID to a workspace's id.", status
            )
        advice = " Check LANGSMITH_WORKSPACE_ID and the key's permissions." if status == 403 else ""
        advice += " Check LANGSMITH_ENDPOINT." if status < 400 or status == 404 else ""
        return Refused(f"LangSmith refused {request} ({status}): {said}{advice}", status)


def unless[T](status: int, request: Callable[[], T]) -> T | None:
    """None in place of a refusal with this status."""
    try:
        return request()
    except Refused as error:
        if error.status != status:
            raise
        return None


def _delay(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    backoff = FIRST_DELAY_SECONDS * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
    return min(max(backoff, error.retry_after if isinstance(error, Unsettled) else 0), LONGEST_DELAY_SECONDS)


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
