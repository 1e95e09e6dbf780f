"""Everything that the practice workspace holds, in the spelling of the v1 API."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from operator import itemgetter

from ..common.records import Json
from ..evaluators.manifest import constructor
from ..settings import DEFAULT_MODEL, Settings

CURRENT_VERSION = (0, 18)


def new_id() -> str:
    return str(uuid.uuid4())


def repeatable_ids(name: str) -> Iterator[str]:
    """The same ones for the same name. Samples are drawn by run id, and the demo's should not vary."""

    def id_of(number: int) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name} {number}"))

    return map(id_of, count())  # unlike a generator, this can be shared by threads


def timestamp(moment: datetime | str | None = None) -> str:
    """Now, unless a moment is given. Always in one form, so that times compare as text."""
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment or datetime.now(UTC)
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")


class Store:
    def __init__(self, model_settings: Settings | None = None) -> None:
        self.lock = threading.RLock()
        self.workspace_id = new_id()
        self.version = CURRENT_VERSION
        """The release of LangSmith to play, such as (0, 16)."""
        self.has_smithdb = True
        """A self-hosted server may still keep its runs in ClickHouse."""
        self.is_byoc = False
        """LangSmith run for a customer in their own cloud, where there are no trajectory rules."""
        self.missing_permissions: set[str] = set()
        """An Editor's key lacks `rules:configure-retention` and `organization:manage`."""
        self.ignores_forbidden_settings = False
        """Whether LangSmith drops such a setting or answers 403 is not known, so both can be played."""
        self.model_settings = model_settings if model_settings and model_settings.has_model else None
        self.projects: dict[str, Json] = {}
        self.agents: dict[tuple[str, str], str] = {}
        """Project ids, by agent and environment."""
        self.runs: dict[str, Json] = {}
        self.evaluators: dict[str, Json] = {}
        self.rules: dict[str, Json] = {}
        self.repos: dict[str, Json] = {}
        """By handle. Each has its `commits`, oldest first."""
        self.datasets: dict[str, Json] = {}
        self.examples: dict[str, Json] = {}
        self.feedback: list[Json] = []
        self.feedback_configs: dict[str, Json] = {}
        self.queues: dict[str, Json] = {}
        self.queue_items: list[Json] = []
        self.feedback_routed = 0
        """How many rows of feedback the rules that add to a queue have seen."""
        self.rule_logs: list[Json] = []
        self.secrets = {"OPENAI_API_KEY"}
        name = model_settings.model if model_settings else DEFAULT_MODEL
        key = {"lc": 1, "type": "secret", "id": ["OPENAI_API_KEY"]}
        model = constructor(["langchain", "chat_models", "openai", "ChatOpenAI"], model=name, openai_api_key=key)
        self.model_configurations = [self.record(name=name, settings=model, available_in_evaluators=True)]
        self.early_patches: dict[str, Json] = {}
        """The SDK sends from several threads, so a run's end can arrive before its start."""
        self.new_runs: list[Json] = []
        """Finished, and not yet offered to the rules. `new_backfills` are the rules that want older runs too."""
        self.new_backfills: list[Json] = []
        self.arrivals: dict[str, str] = {}
        """When each finished run was received."""
        self.past_runs: set[str] = set()
        """Ids of runs that stand for earlier days' traffic. Their scores are dated as if given then."""
        self.most_past_runs_judged = 0
        """By each judge, since every one is a paid call."""
        self._time_skipped: dict[str, timedelta] = defaultdict(timedelta)
        self.score_new_runs: Callable[[], None] = lambda: None

    def record(self, /, **fields: object) -> Json:
        now = timestamp()
        common = {"id": new_id(), "tenant_id": self.workspace_id, "created_at": now, "updated_at": now}
        return common | {"modified_at": now} | {k: v for k, v in fields.items() if v is not None or k not in common}

    def evaluator_of(self, rule: Json) -> Json:
        """Empty if the rule has none."""
        return self.evaluators.get(rule.get("evaluator_id", ""), {})

    def saved_at(self, rule: Json) -> str:
        """When the rule or its evaluator was last saved."""
        return max(str(record.get("updated_at", "")) for record in (rule, self.evaluator_of(rule)))

    def add_project(self, name: str, **fields: object) -> str:
        project = self.record(name=name, **{"reference_dataset_id": None, **fields})
        project["start_time"] = timestamp(project.get("start_time"))
        with self.lock:
            self.projects[project["id"]] = project
        return str(project["id"])

    def add_agent(self, agent: str, environment: str) -> str:
        """Returns the id of the project that holds the environment's traces."""
        project_id = self.add_project(f"{agent}-{environment.lower()}")
        self.agents[agent, environment.upper()] = project_id
        return project_id

    def add_runs(self, project_id: str, runs: list[Json]) -> list[str]:
        """Finished runs, each with any `children`, as new traffic for the rules. Returns the ids of `runs`."""
        with self.lock:
            ids = [self._add_tree(project_id, run, {}) for run in runs]
        self.score_new_runs()
        return ids

    def add_past_runs(self, project_id: str, runs: list[Json]) -> list[str]:
        """Like `add_runs`, but for `past_runs`, and without waiting for their scores."""
        with self.lock:
            known = set(self.runs)
            ids = [self._add_tree(project_id, run, {}) for run in runs]
            self.past_runs |= self.runs.keys() - known
        return ids

    def add_dataset(self, name: str, examples: list[Json], **fields: object) -> str:
        dataset = self.record(name=name, **{"data_type": "kv", **fields})
        with self.lock:
            self.datasets[dataset["id"]] = dataset
            for example in examples:
                self.add_example(example | {"dataset_id": dataset["id"]})
        return str(dataset["id"])

    def add_example(self, fields: Json) -> Json:
        example = self.record(**{"inputs": {}, "outputs": None, "metadata": {}, **fields})
        self.examples[example["id"]] = example
        return example

    def add_feedback(self, run: Json, **fields: object) -> Json:
        place = {"run_id": run.get("id"), "trace_id": run.get("trace_id"), "session_id": run.get("session_id")}
        place |= {"start_time": run.get("start_time"), "is_root": not run.get("parent_run_id")}
        feedback = self.record(**dict.fromkeys(("score", "value", "comment", "correction")) | place | fields)
        if feedback.pop("error", None):  # written as a field, and read back only under `extra`
            feedback["extra"] = (feedback.get("extra") or {}) | {"error": True}
        if isinstance(feedback["score"], bool):
            feedback["score"] = float(feedback["score"])
        self.feedback.append(feedback)
        return feedback

    def put_run(self, fields: Json) -> None:
        """Creates the run, or adds to it."""
        known = self.runs.get(fields["id"], {})
        run: Json = {
            "inputs": {},
            **dict.fromkeys(("outputs", "error", "end_time", "parent_run_id")),
            "trace_id": fields["id"],
            **known,
            **fields,
        }
        run["start_time"] = timestamp(run.get("start_time"))
        run["end_time"] = run["end_time"] and timestamp(run["end_time"])
        run["status"] = "success" if run["end_time"] else "pending"
        if run["error"]:
            run["status"] = "error"
        self.runs[run["id"]] = run
        if project := self.projects.get(run["session_id"]):
            project["last_run_start_time"] = max(project.get("last_run_start_time") or "", run["start_time"])
        if run["end_time"] and not known.get("end_time"):
            self.new_runs.append(run)
            self.arrivals[run["id"]] = timestamp()

    def spread_over(self, span: timedelta, project_id: str | None = None, ago: timedelta = timedelta(0)) -> None:
        """Moves traces back in time, evenly and in their order, as if they had arrived over a span that ended `ago`."""
        with self.lock:
            projects = [self.projects[project_id]] if project_id else list(self.projects.values())
            runs = [run for run in self.runs.values() if project_id in (None, run["session_id"])]
            roots = sorted((run for run in runs if not run["parent_run_id"]), key=itemgetter("start_time"))
            ages = {root["id"]: ago + span * number / len(roots) for number, root in enumerate(reversed(roots))}
            for run in runs:
                for key in ("start_time", "end_time"):
                    run[key] = timestamp(datetime.fromisoformat(run[key]) - ages[run["trace_id"]])
            for project in projects:
                project["start_time"] = timestamp(datetime.now(UTC) - ago - span)
                starts = [run["start_time"] for run in runs if run["session_id"] == project["id"]]
                project["last_run_start_time"] = max(starts, default=None)

    def let_time_pass(self, span: timedelta) -> None:
        """Rules on threads take the runs so far to be this much older. No stored time changes."""
        with self.lock:
            for run_id in self.runs:
                self._time_skipped[run_id] += span
        self.score_new_runs()

    def age(self, run: Json) -> timedelta:
        """Since it was last heard from."""
        last_heard = datetime.fromisoformat(run["end_time"] or run["start_time"])
        return datetime.now(UTC) - last_heard + self._time_skipped[run["id"]]

    def ancestors(self, run: Json) -> list[str]:
        """Their ids, the root's first."""
        ids: list[str] = []
        parent = run["parent_run_id"]
        while parent and parent not in ids:
            ids.insert(0, parent)
            parent = self.runs.get(parent, {}).get("parent_run_id")
        return ids

    def feedback_by_run(self) -> dict[str, list[Json]]:
        by_run = defaultdict(list)
        for feedback in self.feedback:
            by_run[feedback["run_id"]].append(feedback)
        return by_run

    def _add_tree(self, project_id: str, given: Json, parent: Json) -> str:
        run_id, start = str(given.get("id") or new_id()), timestamp(given.get("start_time"))
        position = f"{datetime.fromisoformat(start):%Y%m%dT%H%M%S%fZ}{run_id}"
        run = {
            "name": "run",
            "run_type": "chain",
            "end_time": start,
            "trace_id": parent.get("trace_id", run_id),
            "parent_run_id": parent.get("id"),
            "dotted_order": f"{parent['dotted_order']}.{position}" if parent else position,
        }
        run |= given | {"id": run_id, "start_time": start, "session_id": project_id}
        children = run.pop("children", [])
        self.put_run(run)
        for child in children:
            self._add_tree(project_id, child, run)
        return run_id
