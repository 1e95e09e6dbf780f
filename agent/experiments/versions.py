"""What each score was measured by, noted on an experiment's runs so that a later gate compares like with like."""

from datetime import datetime

from ..common.records import Json, fingerprint
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.spec import CodeEvaluator, Evaluator
from ..traces.records import Run
from ..traces.run import moment
from ..workspace.definitions import CodeDefinition, Definition, JudgeDefinition

_NOTE = "evalsmith_evaluators_v1"


def version_of(scorer: Evaluator | Definition | None) -> str | None:
    """The same whether it runs here or in LangSmith."""
    match scorer:
        case None:
            return None
        case CodeEvaluator():
            return fingerprint(scorer.source)
        case CodeDefinition():
            return fingerprint(scorer.code)
    prompt = scorer.prompt if isinstance(scorer, JudgeDefinition) else JudgePrompt.of(scorer)
    return fingerprint(prompt.messages, sorted(prompt.variables.items()), prompt.response_schema)


def as_metadata(versions: dict[str, str]) -> Json:
    return {_NOTE: versions}


def versions_on(run: Run) -> dict[str, str]:
    """By key. An experiment that another tool ran has none."""
    noted = _metadata(run).get(_NOTE)
    return noted if isinstance(noted, dict) else {}


def predates(run: Run, example_changed: datetime | None) -> bool:
    """The SDK notes on each run when its example was last changed."""
    version = _metadata(run).get("example_version")
    return bool(example_changed and version and moment(version) < moment(example_changed.isoformat()))


def _metadata(run: Run) -> Json:
    return (run.get("extra") or {}).get("metadata") or {}
