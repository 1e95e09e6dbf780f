"""The evaluators that LangSmith runs by itself on each experiment of a dataset."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..backtest.sandbox import score_runs
from ..backtest.sandbox.metric import SEVERAL_METRICS
from ..common.records import Json
from ..errors import BadInput
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.scales import BoolScale, Score
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.definitions import CodeDefinition, Definition, JudgeDefinition, inline_definition, saved_definition
from ..workspace.evaluators import get_evaluator, our_mark
from ..workspace.score_notes import ScoreNotes, configured_notes, notes_on


@dataclass(frozen=True)
class AttachedEvaluator:
    name: str
    rule_id: str
    definition: Definition | None
    keys: dict[str, ScoreNotes]
    """The feedback that it gives, and what each means."""
    scores_all: bool
    """False if its rule takes only a sample of the runs."""

    @property
    def verdict_keys(self) -> list[str]:
        """Those that a judge's schema makes true or false."""
        if not isinstance(self.definition, JudgeDefinition):
            return []
        fields = self.definition.prompt.response_schema.get("properties", {})
        return [key for key in self.keys if fields.get(key, {}).get("type") == BoolScale.json_type]

    def tried_on(self, runs: Sequence[Run]) -> list[Score | str | None]:
        """What its code says of each, in the sandbox. A judge is not asked."""
        if isinstance(live := self.definition, CodeDefinition):
            with suppress(BadInput):  # JavaScript support is not installed
                code = CodeEvaluator(name="attached", source=live.code, language=live.language)
                return [result.reply for result in score_runs(code, runs)]
        return [None for _ in runs]

    def is_same_as(self, evaluator: Evaluator) -> bool:
        live = self.definition
        if isinstance(evaluator, Judge):
            is_same_model = live is not None and evaluator.model in (None, live.model_name)
            return is_same_model and isinstance(live, JudgeDefinition) and live.prompt == JudgePrompt.of(evaluator)
        return isinstance(live, CodeDefinition) and live.code == evaluator.source


def read_attached(api: Api, rule: Json, sample: Run) -> AttachedEvaluator:
    name = rule["display_name"]
    hosted = get_evaluator(api, rule["evaluator_id"]) if rule.get("evaluator_id") else None
    definition = saved_definition(api, hosted) if hosted else inline_definition(api, rule)
    keys, declared = [name], ScoreNotes()
    if isinstance(definition, CodeDefinition):
        code = CodeEvaluator(name="attached", source=definition.code, language=definition.language)
        declared = ScoreNotes.of(code)
        keys = [definition.name] if our_mark(hosted or {}) else _keys_returned(code, sample) or keys
    elif definition:
        keys = definition.score_keys or keys
    noted = notes_on(hosted or {})
    meanings = {key: noted or configured_notes(api, key) or declared for key in keys}
    return AttachedEvaluator(name, rule["id"], definition, meanings, rule.get("sampling_rate") in (None, 1))


def _keys_returned(code: CodeEvaluator, sample: Run) -> list[str]:
    """Code that another tool uploaded may use any key, which shows only when it runs."""
    try:
        [result] = score_runs(code, [sample])
    except BadInput:  # JavaScript support is not installed
        return []
    if result.outcome == "crashed":
        _, _, listed = result.comment.partition(SEVERAL_METRICS)
        return listed.split(", ") if listed else []
    return [result.key] if result.key else []
