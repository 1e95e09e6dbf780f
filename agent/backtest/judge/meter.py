"""How many tokens a judge's calls take: counted from their text, and corrected by what the model has reported."""

import json
from collections.abc import Sequence
from statistics import fmean

from ...common.records import fingerprint
from ...evaluators.judge_prompt import JudgePrompt
from ...evaluators.paths import resolve
from ...llm.client import Messages
from ...settings import Settings
from ...traces.records import Run
from ..tokens import Tokens, assumed_reply_tokens, reasons, tokens_in
from .reply_cache import ReplyCache


class Meter:
    """Its readings are stored, so that a quote, an upload and an audit in one folder all agree."""

    def __init__(self, settings: Settings, prompt: JudgePrompt) -> None:
        self._model, self._prompt = settings.model, prompt
        self._cache = ReplyCache(settings.folder)
        self._key = fingerprint(settings.model, prompt.messages, sorted(prompt.variables.items()))
        self._readings = self._cache.read_usage(self._key)

    def has_measured(self, model: str) -> bool:
        return bool(self._readings.calls) and model == self._model

    def count(self, messages: Messages) -> float:
        return _count(self._prompt, messages)

    def record(self, counted: float, reported: Tokens) -> None:
        self._cache.add_usage(self._key, counted, reported)
        self._readings = self._cache.read_usage(self._key)

    def expected(self, counted: float) -> Tokens:
        """Of a call to the local model."""
        readings = self._readings
        if not readings.calls:
            return Tokens(counted, assumed_reply_tokens(self._model))
        return Tokens(counted * readings.sent / readings.counted, readings.received / readings.calls)

    def expected_in_langsmith(self, model: str, runs: Sequence[Run]) -> Tokens:
        local = self.expected(count_in_langsmith(self._prompt, runs))
        if reasons(model) == reasons(self._model):
            return local
        return Tokens(local.sent, assumed_reply_tokens(model))


def count_in_langsmith(prompt: JudgePrompt, runs: Sequence[Run]) -> float:
    """The mean for these runs, unmasked, as LangSmith's judge gets them."""
    paths = prompt.variables.values()
    filled = fmean(sum(tokens_in(str(resolve(path, run) or "")) for path in paths) for run in runs)
    return _count(prompt, prompt.messages) + filled


def _count(prompt: JudgePrompt, messages: Messages) -> float:
    return tokens_in(json.dumps(prompt.response_schema)) + sum(tokens_in(text) for _, text in messages)
