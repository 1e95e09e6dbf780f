"""Rules, runs and scores put straight into a practice workspace, on chosen days."""

import uuid
from datetime import UTC, datetime, time, timedelta

from support import NOT_EMPTY

from evalsmith.monitoring.reporting import report_on
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api
from evalsmith.workspace.targets import find_target


def day(ago):
    return datetime.now(UTC).date() - timedelta(days=ago)


def at(ago):
    return datetime.combine(day(ago), time(), UTC).isoformat()


class Scene:
    def __init__(self, server):
        self.server, self.store = server, server.store
        self.project = self.store.add_project("app")
        self.settings = Settings.load()
        self.api = Api(self.settings)
        self.target = find_target(self.api, "project", "app")
        self._runs = 0

    def rule(self, name="not-empty", *, code=NOT_EMPTY, notes=None, **settings):
        """Switched off, so that only the test gives scores."""
        body = {"name": name, "type": "code", "code_evaluator": {"code": code, "language": "python"}}
        body["metadata"] = notes.metadata if notes else {}
        hosted = self.api.send("POST", "/api/v1/platform/evaluators", body)["evaluator"]
        return self.attach(name, hosted["id"], **settings)

    def attach(self, name, evaluator_id, **settings):
        body = {"display_name": name, "session_id": self.project, "sampling_rate": 1, "evaluator_id": evaluator_id}
        rule = self.api.send("POST", "/api/v1/runs/rules", body | {"is_enabled": False} | settings)
        rule = self.store.rules[rule["id"]]
        for row in (rule, self.store.evaluators[evaluator_id]):
            row["created_at"] = row["updated_at"] = at(60)
        return rule

    def run(self, ago, *, metadata=None, **fields):
        self._runs += 1
        run = {
            "id": str(uuid.UUID(int=self._runs * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128, version=4)),
            "start_time": at(ago),
            "inputs": {"question": "Where is it?"},
            "outputs": {"answer": "On its way."},
            "extra": {"metadata": metadata or {}},
        }
        return self.store.runs[self.store._add_tree(self.project, run | fields, {})]

    def score(self, rule, run, score, **fields):
        source = {"type": "auto_eval", "metadata": {"rule_id": rule["id"]}}
        fields = {"key": rule["display_name"], "feedback_source": source} | fields
        return self.store.add_feedback(run, score=score, **fields)

    def days(self, rule, agos, *, scored, failed, **fields):
        for ago in agos:
            for number in range(scored):
                self.score(rule, self.run(ago, **fields), number >= failed)

    def report(self, **options):
        return report_on(self.settings, self.api, self.target, **options)

    def watched(self, **options):
        [watched] = self.report(**options).evaluators
        return watched
