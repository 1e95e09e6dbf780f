"""What an experiment would run, write and cost, found without running any of the user's code."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..backtest.allowance import Allowance, Quote
from ..common.files import read_text
from ..common.records import Data, fingerprint
from ..errors import BadInput
from ..settings import Settings
from ..workspace.connection import connect
from ..workspace.datasets import example_run
from ..workspace.experiments import sdk_client
from ..workspace.targets import find_target
from .experiment import attached_to, examples_of, quote_judges
from .scorers import fields_of_example, scorers_in


class ExperimentRequest(Data):
    agent: str
    dataset: str
    files: list[Path]
    matches: list[str]
    prefix: str | None
    concurrency: int


@dataclass(frozen=True)
class Outline:
    request: ExperimentRequest
    examples: int
    attached: list[str]
    """Evaluators that LangSmith runs by itself."""
    quote: Quote
    files_fingerprint: str


def outline_of(settings: Settings, request: ExperimentRequest) -> Outline:
    if not re.fullmatch(r"[\w.][\w./\\ -]*:[\w.]+", request.agent):
        raise BadInput(f"{request.agent!r} is not MODULE:OBJECT, as in agent:graph.")
    paths = [settings.folder / file for file in request.files]
    files_fingerprint = fingerprint(*map(read_text, paths))
    # Loading a Python file would run it, and it cannot be a judge.
    others = [path for path in paths if path.suffix.lower() != ".py"]
    scorers = [scorer for path in others for scorer in scorers_in(settings, path, Allowance())]
    api = connect(settings)
    target = find_target(api, "dataset", request.dataset)
    with sdk_client(settings, uploads=False) as client:
        examples = [fields_of_example(example) for example in examples_of(client, target)]
    attached = attached_to(api, target)
    runs = [example_run(example, example["outputs"] or {}) for example in examples]
    local = [scorer for scorer in scorers if scorer.name not in attached]
    quote = quote_judges(settings.model, local, runs, with_known_cases=True)
    return Outline(request, len(examples), attached, quote, files_fingerprint)
