"""Saving failing runs as a dataset's examples. A failing output is no reference, so it is never copied."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

from ..common.display import counted
from ..common.records import Data, Json, fingerprint
from ..errors import BadInput
from ..evaluators.units import UnitName
from ..traces.records import Run
from ..traces.run import moment
from ..traces.thread import as_thread, conversation_of, messages_of
from ..workspace import datasets
from ..workspace.api import Api
from ..workspace.datasets import inputs_digest
from ..workspace.runs import runs_by_id
from ..workspace.targets import Target
from ..workspace.threads import turns_of
from .plan import Write
from .references import as_outputs
from .small_plan import SmallPlan


class PlannedExample(Data):
    run_id: str
    digest: str
    """Of its inputs. The plan may be stored, so it holds no text from a trace."""
    reference: Json | None = None
    action: Literal["add", "add reference", "none"] = "add"


class ExamplesPlan(SmallPlan):
    target: Target
    """The project that the runs are in."""
    dataset: str
    is_new: bool
    unit: UnitName = "run"
    examples: list[PlannedExample] = []
    """One for each different input."""
    repeats: list[str] = []
    """Runs with the same inputs as one of those."""
    gone: list[str] = []
    """Runs that LangSmith no longer has."""
    unused_references: list[str] = []
    """Runs whose reference is left out: they are not among these, or their inputs have another."""

    @classmethod
    def of(
        cls,
        api: Api,
        target: Target,
        dataset: str,
        run_ids: Sequence[str],
        *,
        unit: UnitName = "run",
        references: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> Self:
        """A thread is named by the root that has its score. `references` are by run id, as the person gave them."""
        if not (dataset := dataset.strip()) or not dataset.isprintable():
            raise BadInput("A dataset needs a name, on one line.")
        references, runs = references or {}, failing_runs(api, target, run_ids, unit)
        found = datasets.dataset_named(api, dataset)
        held = datasets.examples_by_inputs(api, found) if found else {}
        plan = cls(target=target, dataset=dataset, is_new=not found, unit=unit, dry_run=dry_run)
        plan.gone = [run_id for run_id in run_ids if run_id not in runs]
        plan.unused_references = sorted(references.keys() - runs.keys())
        planned: dict[str, PlannedExample] = {}
        for run_id, run in runs.items():
            digest = inputs_digest(run["inputs"])
            if digest in planned:
                plan.repeats.append(run_id)
            else:
                planned[digest] = PlannedExample(
                    run_id=run_id, digest=digest, action="none" if digest in held else "add"
                )
            if run_id in references:
                given = as_outputs(references[run_id], run.get("outputs"))
                plan._take_reference(planned[digest], run_id, given, held.get(digest, {}).get("outputs"))
        plan.examples = list(planned.values())
        return plan

    def _take_reference(self, example: PlannedExample, run_id: str, given: Json, held: Json | None) -> None:
        if earlier := held or example.reference:
            if earlier != given:
                self.unused_references.append(run_id)
            return
        example.reference = given
        if example.action == "none":
            example.action = "add reference"

    def count(self, action: str) -> int:
        return sum(example.action == action for example in self.examples)

    @property
    def subject(self) -> str:
        return f"set of examples for the dataset {self.dataset}"

    @property
    def writes(self) -> list[Write]:
        writes = []
        if added := self.count("add"):
            writes.append(Write(action="add", object="examples", name=self.dataset, detail=counted(added, self.unit)))
        if completed := self.count("add reference"):
            detail = counted(completed, "reference")
            writes.append(Write(action="update", object="examples", name=self.dataset, detail=detail))
        return writes

    @property
    def fingerprint(self) -> str:
        return fingerprint("examples", self.target.id, self.dataset, self.examples, self.dry_run)

    def _carry_out(self, api: Api) -> None:
        if not self.is_needed:
            return
        wanted = [example for example in self.examples if example.action != "none"]
        runs = failing_runs(api, self.target, [example.run_id for example in wanted], self.unit)
        for example in wanted:
            if example.run_id not in runs or inputs_digest(runs[example.run_id]["inputs"]) != example.digest:
                raise BadInput(f"The run {example.run_id} has expired or changed meanwhile. Ask to save them again.")
        dataset = datasets.ensure_dataset(api, self.dataset)
        held, new = datasets.examples_by_inputs(api, dataset), []
        for example in wanted:
            if example.digest not in held:
                inputs, metadata = runs[example.run_id]["inputs"], {"source_run_id": example.run_id}
                new.append({"inputs": inputs, "outputs": example.reference, "metadata": metadata})
            elif example.reference and not held[example.digest]["outputs"]:
                datasets.set_reference(api, held[example.digest]["id"], example.reference)
        datasets.add_examples(api, dataset, new)


def failing_runs(api: Api, project: Target, run_ids: Sequence[str], unit: UnitName) -> dict[str, Run]:
    """By id, in this order, each with the inputs that its example gets."""
    found = runs_by_id(api, project, run_ids)
    if unit != "run":
        turns = turns_of(api, project, found)
        found = [_with_earlier_turns(root, turns) for root in found]
    by_id = {run["id"]: run for run in found}
    return {run_id: by_id[run_id] for run_id in run_ids if run_id in by_id}


def _with_earlier_turns(root: Run, turns: Sequence[Run]) -> Run:
    """Its inputs become the conversation up to the last request, which an application can be given again."""
    earlier = [
        turn
        for turn in turns
        if conversation_of(turn) == conversation_of(root) and moment(turn["start_time"]) <= moment(root["start_time"])
    ]
    messages = messages_of(as_thread(earlier or [root]))
    requests = [place for place, message in enumerate(messages) if message["role"] == "user"]
    if not requests:
        return root
    return root | {"inputs": root["inputs"] | {"messages": messages[: requests[-1] + 1]}}
