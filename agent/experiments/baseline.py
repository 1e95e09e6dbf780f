"""An earlier experiment's results, read back from LangSmith."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from langsmith.schemas import Example

from ..common import progress
from ..errors import BadInput
from ..workspace.api import Api
from ..workspace.experiments import experiment_feedback, find_experiment
from ..workspace.runs import ROOTS_ONLY, roots_matching
from ..workspace.score_notes import ScoreNotes
from ..workspace.targets import Target
from .marks import ExampleMark, mark_in, newest_rows
from .versions import predates, versions_on

type Repeats = dict[str, list[ExampleMark]]
"""By the example's id. An experiment may have run each example several times."""


@dataclass(frozen=True)
class Baseline:
    name: str
    marks: dict[str, Repeats]
    """By key."""
    keys_held: list[str]
    versions: dict[str, str]
    edited_examples: int


def read_baseline(
    api: Api,
    dataset: Target,
    name_or_id: str,
    meanings: Mapping[str, ScoreNotes],
    examples: Mapping[str, Example],
) -> Baseline:
    """`examples` are by id. A score from before one was last changed is of another question."""
    changed = {example_id: example.modified_at for example_id, example in examples.items()}
    experiment = find_experiment(api, dataset, name_or_id)
    progress.report(f"Reading the baseline {experiment.name}")
    runs = roots_matching(api, experiment, ROOTS_ONLY)
    runs = [run for run in runs if run.get("reference_example_id") in changed]
    if not runs:
        raise BadInput(f"The baseline {experiment.name} has no finished run on any example that {dataset.name} holds.")
    edited = {run["reference_example_id"] for run in runs if predates(run, changed[run["reference_example_id"]])}
    runs = [run for run in runs if run["reference_example_id"] not in edited]
    if not runs:
        raise BadInput(f"Every example has been edited since the baseline {experiment.name} ran. Run a new baseline.")
    rows = newest_rows(experiment_feedback(api, experiment.id))
    marks: dict[str, Repeats] = {key: defaultdict(list) for key in meanings}
    for key, notes in meanings.items():
        for run in runs:
            example_id = run["reference_example_id"]
            if run["error"]:
                marks[key][example_id].append(ExampleMark().after_crash(run["error"]))
            elif row := rows.get((key, run["id"])):
                marks[key][example_id].append(mark_in(row, notes).given(run["outputs"], examples[example_id].outputs))
    return Baseline(experiment.name, marks, sorted({key for key, _ in rows}), versions_on(runs[0]), len(edited))
