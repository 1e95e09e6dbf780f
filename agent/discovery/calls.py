"""Discovery's calls to the model: side by side, within an allowance, and cached."""

import threading
from collections.abc import Sequence
from functools import partial

from ..backtest.allowance import Allowance, AllowanceReached
from ..backtest.judge.reply_cache import ReplyCache
from ..backtest.tokens import Tokens, assumed_reply_tokens, tokens_in
from ..common import progress
from ..common.background import finished_soon, in_background
from ..common.records import Data, fingerprint
from ..llm import client
from ..llm.client import Completion, Messages, ModelUnavailable, UnusableReply
from ..llm.endpoint import CONCURRENCY, RequestTooLong
from ..settings import Settings

RETRIES = 4
FINDINGS_TOKENS = 150
"""What a reply holds beyond a judge's."""


class Caller[Reply: Data]:
    def __init__(self, settings: Settings, allowance: Allowance, reply_type: type[Reply]) -> None:
        self._settings, self._allowance, self._reply_type = settings, allowance, reply_type
        self._schema = reply_type.model_json_schema()
        self._cache = ReplyCache(settings.folder)
        self._slots = threading.Semaphore(CONCURRENCY)
        self._stopped: Exception | None = None

    def unpaid(self, requests: Sequence[Messages]) -> list[Tokens]:
        cached = self._cache.read([self._key(request) for request in requests])
        return [self._expected(request) for request in requests if self._key(request) not in cached]

    def ask(self, requests: Sequence[Messages], doing: str) -> list[Reply | Exception]:
        """Raises if the endpoint fails or the allowance runs out. Whatever was paid for is cached by then."""
        self._stopped = None
        calls = [in_background(partial(self._reply_to, request)) for request in requests]
        pending = set(calls)
        while pending:
            if done := finished_soon(pending):
                pending -= done
                progress.report(f"{doing}: {len(calls) - len(pending)} of {len(calls)}")
        if self._stopped:
            raise self._stopped
        return [call.result() for call in calls]

    def _reply_to(self, request: Messages) -> Reply | Exception:
        with self._slots:
            try:
                return self._stopped or self._cached_or_asked(request)
            except (UnusableReply, RequestTooLong) as error:
                return error
            except (ModelUnavailable, AllowanceReached) as error:
                self._stopped = error
                return error

    def _cached_or_asked(self, request: Messages) -> Reply:
        key = self._key(request)
        completion = self._cache.read([key]).get(key) or self._complete(request)
        reply = client.validated(self._settings, completion.value, self._reply_type)
        self._cache.write(key, completion)
        return reply

    def _complete(self, request: Messages) -> Completion:
        model, expected = self._settings.model, self._expected(request)
        billing = partial(self._allowance.pay_for_reply, model, expected)
        with self._allowance.room_for(model, lambda: expected) as longest:
            return client.complete(
                self._settings, request, self._schema, retries=RETRIES, billing=billing, longest=longest
            )

    def _expected(self, request: Messages) -> Tokens:
        sent = sum(tokens_in(text) for _, text in request) + tokens_in(str(self._schema))
        return Tokens(sent, assumed_reply_tokens(self._settings.model) + FINDINGS_TOKENS)

    def _key(self, request: Messages) -> str:
        return fingerprint(self._settings.model, self._settings.model_url, request, self._schema)
