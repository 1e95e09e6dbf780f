"""Runs a judge on the local model, with the prompt rendered as LangSmith would render it."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from statistics import fmean
from typing import Self

from ...common import progress
from ...common.records import fingerprint
from ...common.together import as_finished
from ...evaluators.grading import Grading
from ...evaluators.judge_prompt import JudgePrompt
from ...evaluators.paths import resolve
from ...evaluators.scales import Mark, Scale, scale_of_schema
from ...evaluators.spec import Judge
from ...llm import client
from ...llm.client import Completion, Messages, ModelUnavailable, UnusableReply
from ...llm.endpoint import CONCURRENCY, RETRIES_IN_A_BATCH, ModelTimedOut
from ...settings import Settings
from ...traces.masking import masked
from ...traces.records import Run
from ...traces.thread import is_blank_whole
from ..allowance import Allowance, AllowanceReached
from ..results import JudgeUsage, Result
from ..tokens import Tokens
from .meter import Meter
from .reply_cache import ReplyCache

BLANK_COMMENT = "LangSmith would assemble it as a blank, so it was not sent to the judge."
FAILURES_BEFORE_GIVING_UP = CONCURRENCY
"""In a row. Beyond that the endpoint is down, and the remaining calls are not made."""


class JudgeRunner:
    def __init__(
        self,
        settings: Settings,
        prompt: JudgePrompt,
        grading: Grading | None = None,
        allowance: Allowance | None = None,
        scale: Scale | None = None,
    ) -> None:
        self._allowance = allowance or Allowance()
        self._meter = Meter(settings, prompt)
        self._settings, self._prompt, self._grading = settings, prompt, grading or Grading()
        self._key = prompt.score_keys[0]
        self._scale = scale or scale_of_schema(prompt.response_schema["properties"][self._key])
        self._cache = ReplyCache(settings.folder)
        self._calls = 0
        self._timeout: ModelTimedOut | None = None
        self._first_replies: list[Completion] = []
        self.masked_runs: set[str] = set()
        self.unanswered: set[str] = set()
        """The runs on which the endpoint failed, as opposed to giving a reply that could not be used."""

    @classmethod
    def of(cls, settings: Settings, judge: Judge, allowance: Allowance) -> Self:
        return cls(settings, JudgePrompt.of(judge), judge.grading, allowance, judge.scale)

    def score(self, runs: Sequence[Run], *, repeat: int = 0) -> list[Result]:
        """A `repeat` above 0 asks again for the same runs, and is cached apart. A blank thread costs no call."""
        verdicts = iter(self._score([run for run in runs if not is_blank_whole(run)], repeat))
        return [
            Result(run_id=run["id"], outcome="not_applicable", comment=BLANK_COMMENT)
            if is_blank_whole(run)
            else next(verdicts)
            for run in runs
        ]

    def _score(self, runs: Sequence[Run], repeat: int) -> list[Result]:
        prompts = [self._messages(run) for run in runs]
        keys = [self._cache_key(messages, repeat) for messages in prompts]
        replies: dict[str, Completion | Exception] = {**self._cache.read(keys)}
        replies |= self._ask({key: messages for key, messages in zip(keys, prompts, strict=True) if key not in replies})
        in_order = [replies[key] for key in keys]
        if not self._first_replies:
            self._first_replies = [reply for reply in in_order if isinstance(reply, Completion)]
        self._stop_if_hanging(in_order)
        return [self._result(run["id"], reply) for run, reply in zip(runs, in_order, strict=True)]

    def uncached_calls(self, runs: Sequence[Run]) -> list[Tokens]:
        """What each call that scoring these runs needs is expected to take."""
        prompts = {self._cache_key(messages, 0): messages for messages in map(self._messages, runs)}
        cached = self._cache.read(list(prompts))
        return [self._meter.expected(self._meter.count(prompts[key])) for key in prompts if key not in cached]

    def usual_call(self, runs: Sequence[Run]) -> Tokens:
        return self._meter.expected(fmean(self._meter.count(self._messages(run)) for run in runs))

    def usage(self) -> JudgeUsage:
        """Token counts are those of the first runs scored, which are the real ones."""
        return JudgeUsage(
            model=self._settings.model,
            calls=self._calls,
            input_tokens=fmean([reply.input_tokens for reply in self._first_replies] or [0]),
            output_tokens=fmean([reply.output_tokens for reply in self._first_replies] or [0]),
        )

    def _messages(self, run: Run) -> Messages:
        values = {name: resolve(path, run) for name, path in self._prompt.variables.items()}
        safe = masked(values)
        if safe != values:
            self.masked_runs.add(run["id"])
        return self._prompt.render(safe)

    def _cache_key(self, messages: Messages, repeat: int) -> str:
        return fingerprint(
            self._settings.model, self._settings.model_url, messages, self._prompt.response_schema, repeat
        )

    def _ask(self, prompts: dict[str, Messages]) -> dict[str, Completion | Exception]:
        if prompts and self._timeout:
            raise self._timeout
        replies: dict[str, Completion | Exception] = {}
        failures = 0
        reached: AllowanceReached | None = None
        unsent = takewhile(lambda _: not reached, prompts)
        for key, reply in as_finished(lambda key: self._call(key, prompts[key]), unsent, CONCURRENCY):
            replies[key] = reply
            if isinstance(reply, AllowanceReached):
                reached = reply  # the calls that are out are paid for, so they are waited for
                continue
            self._calls += 1
            progress.report(f"Judging: {len(replies)} of {len(prompts)}")
            failures = failures + 1 if isinstance(reply, ModelUnavailable) else 0
            if failures >= FAILURES_BEFORE_GIVING_UP and isinstance(reply, ModelUnavailable):
                raise reply
        if reached:
            raise reached
        return replies

    def _stop_if_hanging(self, replies: list[Completion | Exception]) -> None:
        """Remembered, or an experiment, which scores one run at a time, would wait again for each."""
        timeouts = [reply for reply in replies if isinstance(reply, ModelTimedOut)]
        if timeouts and len(timeouts) == len(replies):
            self._timeout = timeouts[0]
            raise self._timeout

    def _call(self, key: str, messages: Messages) -> Completion | Exception:
        model, schema, counted = self._settings.model, self._prompt.response_schema, self._meter.count(messages)
        expected = self._meter.expected(counted)

        def billing(sent: int, received: int) -> None:
            if sent:
                self._meter.record(counted, Tokens(sent, received))
            self._allowance.pay_for_reply(model, expected, sent, received)

        room = partial(self._allowance.room_for, model, partial(self._meter.expected, counted))
        try:
            reply = client.complete(
                self._settings, messages, schema, retries=RETRIES_IN_A_BATCH, billing=billing, room=room
            )
            self._read(reply)
        except (ModelUnavailable, UnusableReply, AllowanceReached) as error:
            return error
        self._cache.write(key, reply)
        return reply

    def _read(self, reply: Completion) -> Mark:
        try:
            return self._scale.read(reply.value.get(self._key))
        except ValueError as wanted:
            fault = f"the reply has no usable {self._key} ({wanted})"
            raise UnusableReply.showing(self._settings, fault, reply.value) from None

    def _result(self, run_id: str, reply: Completion | Exception) -> Result:
        if isinstance(reply, ModelUnavailable):
            self.unanswered.add(run_id)
        if isinstance(reply, Exception):
            return Result(run_id=run_id, outcome="crashed", comment=f"Unscored: {reply}")
        try:
            score, value = self._read(reply)
        except UnusableReply as error:  # cached when it was held to a wider scale
            return self._result(run_id, error)
        outcome, comment = self._grading.outcome(score, value), str(reply.value.get("comment") or "")
        return Result(run_id=run_id, outcome=outcome, score=score, value=value, key=self._key, comment=comment)
