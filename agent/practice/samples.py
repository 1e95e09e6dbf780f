"""The sample projects together, with traffic that arrives when someone is there to see it."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

from ..common.records import Json
from ..evaluators.units import RUN
from ..traces.filter import metadata_of
from . import sample_app, sample_chat, sample_rag
from .grouped_rules import unit_of_rule
from .releases import FIRST_RELEASE
from .server import PracticeServer
from .store import repeatable_ids, timestamp
from .threads import idle_time
from .wire import Request, Response


class SampleProject(NamedTuple):
    name: str
    send_traffic: Callable[[PracticeServer, int, int], None]
    at_first: int
    at_each_look: int


SUPPORT = SampleProject(sample_app.PROJECT, sample_app.send_traffic, at_first=sample_app.FIRST_TRACES, at_each_look=12)
CHAT = SampleProject(sample_chat.PROJECT, sample_chat.send_traffic, at_first=30, at_each_look=6)
RAG = SampleProject(sample_rag.PROJECT, sample_rag.send_traffic, at_first=40, at_each_look=12)


def open_samples(server: PracticeServer) -> "Samples":
    """Only the support agent's traces are sent now. The others' come when first asked for, so the start is quick."""
    sample_app.fill(server)
    samples = Samples(server)
    server.intercept = samples.intercept
    return samples


class Samples:
    def __init__(self, server: PracticeServer) -> None:
        self._server, self._store = server, server.store
        self._samples = {self._store.add_project(sample.name): sample for sample in (CHAT, RAG)}
        self._filled: set[str] = set()
        self._filling = threading.Lock()
        self._seeds = count(1)
        self._run_ids = repeatable_ids("arrivals")

    @property
    def has_only_support(self) -> bool:
        """Whether nobody has asked for another project."""
        return not self._filled

    def intercept(self, request: Request, serve: Callable[[], Response]) -> Response:
        for project_id, sample in self._samples.items():
            if sample.name in request.query.get("name", []) or project_id in repr(request):
                self._fill(project_id, sample)
        if request.path.endswith("/logs/v2") and not request.flag("backfill"):
            self._arrive_for(rule_id=request.path.split("/")[-3])
        return serve()

    def _fill(self, project_id: str, sample: SampleProject) -> None:
        with self._filling:
            if project_id not in self._filled:
                sample.send_traffic(self._server, sample.at_first, 0)
                # They end long enough ago for every thread to be idle.
                self._store.spread_over(timedelta(hours=2), project_id, ago=timedelta(minutes=15))
                self._filled.add(project_id)

    def _arrive_for(self, rule_id: str) -> None:
        """New users come whenever someone looks for scores, and nobody has to sit through the idle time."""
        rule = self._store.rules.get(rule_id, {})
        if not self._was_changed_today(rule) or self._would_waste_model_calls(rule):
            return
        if sample := self._samples.get(rule["session_id"]):
            sample.send_traffic(self._server, sample.at_each_look, next(self._seeds))
        else:
            version = self._running_release()
            sample_app.send_traffic(self._server, SUPPORT.at_each_look, next(self._seeds), version, self._run_ids)
        if unit_of_rule(rule) is not RUN:
            self._store.let_time_pass(idle_time(self._store.projects[rule["session_id"]]))

    def _was_changed_today(self, rule: Json) -> bool:
        """Nobody is waiting for the first scores of an older rule, and a report on it should not change them."""
        return self._store.saved_at(rule) > timestamp(datetime.now(UTC) - timedelta(days=1))

    def _would_waste_model_calls(self, rule: Json) -> bool:
        """A project's judges score each arrival on the person's own key, so it gets only what a first score needs."""
        store = self._store
        with store.lock:
            neighbours = [each for each in store.rules.values() if each.get("session_id") == rule["session_id"]]
            if not store.model_settings or not any(map(self._is_a_live_judge, neighbours)):
                return False
            logs = [log for log in store.rule_logs if log["rule_id"] == rule["id"] and not log.get("backfill")]
        saved_at = store.saved_at(rule)
        has_scored = any(log["application_time"] >= saved_at for log in logs)
        return has_scored or not rule.get("is_enabled", True) or self._server.is_scoring(rule["id"])

    def _is_a_live_judge(self, rule: Json) -> bool:
        return bool(rule.get("is_enabled", True) and self._store.evaluator_of(rule).get("llm_evaluator"))

    def _running_release(self) -> str:
        with self._store.lock:
            runs = [run for run in self._store.runs.values() if run.get("name") == sample_app.graph.name]
        return str(metadata_of(runs[-1]).get("version", FIRST_RELEASE)) if runs else FIRST_RELEASE
