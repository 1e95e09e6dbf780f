"""Discovery's calls to the model: side by side, within an allowance, and cached."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from ..backtest.allowance import Allowance, AllowanceReached
from ..backtest.judge.reply_cache import ReplyCache
from ..backtest.tokens import Tokens, assumed_reply_tokens, tokens_in
from ..common import progress
from ..common.records import Data, fingerprint
from ..common.together import as_finished
from ..llm import client
from ..llm.client import Completion, Messages, ModelUnavailable, UnusableReply
from ..llm.endpoint import CONCURRENCY, RETRIES_IN_A_BATCH, RequestTooLong
from ..settings import Settings

FINDINGS_TOKENS = 150
"""What a reply holds beyond a judge's."""


class Caller[Reply: Data]:
    def __init__(self, settings: Settings, allowance: Allowance, reply_type: type[Reply]) -> None:
        self._settings, self._allowance, self._reply_type = settings, allowance, reply_type
        self._schema = reply_type.model_json_schema()
        self._cache = ReplyCache(settings.folder)

    def unpaid(self, requests: Sequence[Messages]) -> list[Tokens]:
        cached = self._cache.read([self._key(request) for request in requests])
        return [self._expected(request) for request in requests if self._key(request) not in cached]

    def ask(self, requests: Sequence[Messages], doing: str) -> list[Reply | Exception]:
        """Raises if the endpoint fails or the allowance runs out. Whatever was paid for is cached by then."""
        replies: dict[int, Reply | Exception] = {}
        stopped: Exception | None = None
        unsent = takewhile(lambda _: not stopped, range(len(requests)))
        for place, reply in as_finished(lambda place: self._reply_to(requests[place]), unsent, CONCURRENCY):
            replies[place] = reply
            if isinstance(reply, ModelUnavailable | AllowanceReached) and not isinstance(reply, RequestTooLong):
                stopped = reply
            progress.report(f"{doing}: {len(replies)} of {len(requests)}")
        if stopped:
            raise stopped
        return [replies[place] for place in sorted(replies)]

    def _reply_to(self, request: Messages) -> Reply | Exception:
        try:
            return self._cached_or_asked(request)
        except (UnusableReply, ModelUnavailable, AllowanceReached) as error:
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
        room = partial(self._allowance.room_for, model, lambda: expected)
        return client.complete(
            self._settings, request, self._schema, retries=RETRIES_IN_A_BATCH, billing=billing, room=room
        )

    def _expected(self, request: Messages) -> Tokens:
        sent = sum(tokens_in(text) for _, text in request) + tokens_in(str(self._schema))
        return Tokens(sent, assumed_reply_tokens(self._settings.model) + FINDINGS_TOKENS)

    def _key(self, request: Messages) -> str:
        return fingerprint(self._settings.model, self._settings.model_url, request, self._schema)
