"""What an experiment would run, write and cost, found without running any of the user's code."""

import re
from dataclasses import dataclass

from ..backtest.allowance import Allowance, Quote
from ..common.files import read_text
from ..common.records import fingerprint
from ..errors import BadInput
from ..settings import Settings
from ..workspace.connection import connect
from ..workspace.datasets import example_run
from ..workspace.experiments import sdk_client
from ..workspace.targets import find_target
from .experiment import examples_of, quote_judges
from .gate import Gate
from .lineup import line_up
from .loading import refuse_javascript
from .ready_made import stand_in_for
from .request import ExperimentRequest
from .scorers import fields_of_example, scorers_for


@dataclass(frozen=True)
class Outline:
    request: ExperimentRequest
    examples: int
    attached: list[str]
    """Evaluators that LangSmith runs by itself."""
    quote: Quote
    files_fingerprint: str


def outline_of(settings: Settings, request: ExperimentRequest) -> Outline:
    refuse_javascript(request.agent, settings.folder)
    if not re.fullmatch(r"[\w.][\w./\\ -]*:[\w.]+", request.agent):
        raise BadInput(f"{request.agent!r} is not MODULE:OBJECT, as in agent:graph.")
    api = connect(settings)
    target = find_target(api, "dataset", request.dataset)
    with sdk_client(settings, uploads=False) as client:
        listed = examples_of(client, target)
    examples = [fields_of_example(example) for example in listed]
    runs = [example_run(example, example["outputs"] or {}) for example in examples]
    lineup = line_up(api, target, request, runs[0], stand_in_for)
    if request.has_gate:
        Gate(api, target, request, lineup, listed)  # nobody is asked to approve a gate that it would refuse
    judges = [each for each in lineup.local if each.evaluator.calls_model]
    quote = quote_judges(settings.model, scorers_for(settings, judges, Allowance()), runs, with_known_cases=True)
    paths = [settings.folder / file for file in request.files]
    files_fingerprint = fingerprint(*(read_text(path) for path in paths if path.exists()))
    return Outline(request, len(examples), [each.name for each in lineup.attached], quote, files_fingerprint)
