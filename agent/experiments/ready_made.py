"""Fits an evaluator from the catalogue to an agent's output and a dataset's references."""

from collections.abc import Sequence

from ..common.records import Json
from ..errors import BadInput
from ..evaluators.catalogue import BY_NAME, Entry
from ..evaluators.catalogue.entry import CodeEntry
from ..evaluators.fields import fields_of
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge
from ..evaluators.units import RUN
from ..traces.reading.reader import Reader
from ..workspace.datasets import example_run

EXAMPLES_READ = 200


def fitted_to(name: str, examples: Sequence[Json], outputs: Json) -> Evaluator:
    """`outputs` is what the agent gave for one example."""
    entry = _entry(name)
    # In order of id, so that every experiment on the dataset gets the same evaluator.
    some = sorted(examples, key=lambda example: str(example["id"]))[:EXAMPLES_READ]
    real = Reader([example_run(example, outputs) for example in some])
    ideal = Reader([example_run(example, outputs | (example["outputs"] or {})) for example in some])
    readers = [real, ideal]  # the second serves where the one real reply was blank
    if isinstance(entry, CodeEntry) and entry.limit:
        if "reference" not in fields_of(ideal):
            raise BadInput(f"{name} takes its limit from the dataset's reference answers, and this one has none.")
        readers = [ideal]  # a limit that followed the agent's own reply would move with every regression
    reader = next((each for each in readers if entry.fits(fields_of(each))), None)
    if reader is None:
        lacking = " and the ".join(entry.lacking(fields_of(ideal)))
        raise BadInput(
            f"{name} reads the {lacking}, which neither the examples nor your agent's output hold. "
            f"The output has: {', '.join(outputs) or 'nothing'}."
        )
    if entry.needs and not entry.needs.is_in(reader.read(reader.runs[0])):
        raise BadInput(f"{name} could never fail, because your agent's output does not record {entry.needs.name}.")
    return entry.build(name, reader, 0)


def stand_in_for(name: str) -> Evaluator:
    """Until the agent has run: the right name and kind, and for a judge a prompt of about the right size to price."""
    entry = _entry(name)
    rubric = getattr(entry, "rubric", None)
    if rubric is None:
        return CodeEvaluator(name=name, source="")
    variables = {"request": "input", "answer": "output", "reference": "referenceOutput"}
    return Judge(name=name, rubric=rubric, variables=variables)


def _entry(name: str) -> Entry:
    entry = BY_NAME[name]
    if entry.unit is not RUN:
        raise BadInput(f"{name} judges {entry.unit.plural}, and an experiment scores one run for each example.")
    return entry
