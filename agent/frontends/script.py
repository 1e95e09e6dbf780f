"""A conversation's answers in a file. All of it is checked before the first question."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..backtest.labels import read_given_labels
from ..backtest.sheets import SHEET_SUFFIXES
from ..common import yaml_text
from ..common.files import read_text
from ..conversation import Turn
from ..errors import BadInput
from ..steps import intents
from ..steps.intents import EditLabels, No, Pick, Revise, SetIdleTime, SetRate, SetRetention, Yes, intent_of
from ..steps.questions import AFTER_BACKTEST_OPTIONS, DATASET_PREFIX, REVIEW_OPTIONS, Answer
from ..steps.words import explicit, one_of, parse_approval, yes_or_no

REQUIRED = ("concern", "choice", "approve_config", "sampling_rate", "approve_attach")
_BOOLEANS = {"true": "yes", "on": "yes", "false": "no", "off": "no"}
_FREE_TEXT = ("project", "dataset", "group", "application", "concern", "never", "examples_dataset", "reference")
_EXTRA_APPROVALS = ("approve_cost", "approve_examples", "approve_idle_time", "approve_queue")
_SAFE = {
    **dict.fromkeys((*_EXTRA_APPROVALS, "approve_spend", "send_runs", "revision"), "no"),
    "approve_remove": "yes",
    "label": "done",
    "reference": "done",
}
"""Where a default, if any, needs someone watching. A script reaches `approve_remove` only by asking to drop."""
_USED_ONCE = ("review", "after_backtest", "another", "revision", "label", "reference")
"""One answer to these, repeated, would go round for ever."""


def _rule_answer(text: str) -> None:
    if not isinstance(intent_of(Answer(text=text)), Yes | No | SetRate | SetRetention | SetIdleTime):
        raise ValueError(f"answer yes, no, a rate, an idle time or extend retention; not {text!r}")


def _after_backtest(text: str) -> None:
    match intent_of(Answer(text=text), AFTER_BACKTEST_OPTIONS):
        case EditLabels(action="sample", size=0):
            raise ValueError('say how many runs, as in "sample 100"')
        case Yes() | Revise(pass_at=float()) | Revise(better=str()) | Revise(failing=list()) | EditLabels():
            return
        case Pick(option) if option != "threshold":
            return
    raise ValueError(
        f"answer continue, label, improve, save, share, a label file, sample N or threshold N; not {text!r}"
    )


_CHECKS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((*_FREE_TEXT, "agent", "answer_field", "choice", "approve_config", "revision", "references"), str),
    "after_backtest": _after_backtest,
    "label": intents.parse_label,
    **dict.fromkeys((*_EXTRA_APPROVALS, "approve_remove", "approve_spend"), parse_approval),
    **dict.fromkeys(("backtest", "wait", "another", "send_runs"), yes_or_no),
    "prefix": intents.parse_prefix,
    "sampling_rate": intents.parse_sampling_rate,
    "spend_limit": intents.parse_weekly_limit,
    "backfill": intents.parse_backfill_days,
    "approve_attach": _rule_answer,
    "review": lambda text: one_of(text, REVIEW_OPTIONS),
}
KEYS = tuple(_CHECKS)


@dataclass(frozen=True)
class Script:
    answers: dict[str, str | list[str]]

    @classmethod
    def load(cls, path: Path, *, has_source: bool, for_dataset: bool = False) -> Self:
        given = yaml_text.parse(read_text(path), path)
        if not isinstance(given, dict):
            raise BadInput(f"{path} must give an answer for each question, as in `concern: Empty replies`.")
        try:
            answers = {key: _checked(key, value, path.parent) for key, value in given.items() if _is_known(key, value)}
            if "dataset" in answers:
                if "project" in answers:
                    raise ValueError("give project or dataset, not both")
                answers["project"] = DATASET_PREFIX + _each(answers.pop("dataset"))[0]
            for_dataset = for_dataset or str(answers.get("project")).startswith(DATASET_PREFIX)
            _check_complete(answers, [] if has_source else ["project"], for_dataset)
        except ValueError as error:
            raise BadInput(f"{path}: {str(error).rstrip('.')}.") from None
        if for_dataset and "sampling_rate" in answers:  # a dataset's rate is not asked for, so it amends the rule
            rates = map(intents.parse_sampling_rate, _each(answers["sampling_rate"], 50))
            pairs = zip(rates, _each(answers["approve_attach"], 50), strict=False)
            answers["approve_attach"] = [answer for rate, said in pairs for answer in (f"rate {rate}", said)]
        return cls(answers)

    def answer(self, turn: Turn, key: str) -> str:
        """Blank for the question's own default."""
        return "no" if self.withholds(turn, key) else self._next(turn, key)

    def withholds(self, turn: Turn, key: str) -> bool:
        """A refusal writes nothing, and the evaluator would be created before the rule is asked about."""
        return key == "approve_config" and bool(explicit(self._next(turn, key))) and self._declines_rule(turn)

    def _next(self, turn: Turn, key: str) -> str:
        left = self._left(turn, key)
        if not left and key in REQUIRED:
            raise BadInput(f"The script has no answer left for {key}, which was asked again.")
        return left[0] if left else _SAFE.get(key, "")

    def _left(self, turn: Turn, key: str) -> list[str]:
        given, used = self.answers.get(key, []), turn.script_answers.get(key, 0)
        return [given] if isinstance(given, str) and key not in _USED_ONCE else _each(given)[used:]

    def _declines_rule(self, turn: Turn) -> bool:
        for text in self._left(turn, "approve_attach"):
            if (said := explicit(text)) is not None:
                return not said
        return False


def _each(answer: str | list[str], times: int = 1) -> list[str]:
    return [answer] * times if isinstance(answer, str) else answer


def _is_known(key: object, value: object) -> bool:
    if key not in _CHECKS:
        near = difflib.get_close_matches(str(key), KEYS, n=1)
        advice = f"Did you mean {near[0]}" if near else f"The keys are: {', '.join(KEYS)}"
        raise ValueError(f"{key} is not a question. {advice}")
    return value not in (None, "", [])


def _checked(key: str, value: object, folder: Path) -> str | list[str]:
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return [str(_checked(key, item, folder)) for item in value]
    if not isinstance(value, str):
        raise ValueError(f"{key}: an answer is text, or a list of texts. Quote one that holds a colon")
    text = value.strip() if key in _FREE_TEXT else _BOOLEANS.get(value.strip().lower(), value.strip())
    try:
        _CHECKS[key](text)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None
    if key in ("choice", "revision") and (named := intents.file_named(text)) and named.file:
        return _located(key, named.file, folder) + text.removeprefix(named.file)
    if key == "references" and Path(text).suffix.lower() in SHEET_SUFFIXES:
        return _located(key, text, folder)
    if key == "after_backtest" and Path(text).suffix.lower() in SHEET_SUFFIXES:
        file = _located(key, text, folder)
        read_given_labels(Path(file).expanduser())  # a bad file is found before anything is written
        return file
    return text


def _located(key: str, file: str, folder: Path) -> str:
    """As given, or else beside the script."""
    if Path(file).expanduser().exists():
        return file
    if not (folder / file).exists():
        raise ValueError(f"{key}: {file} does not exist")
    return str(folder / file)


def _check_complete(answers: dict[str, str | list[str]], also: list[str], for_dataset: bool) -> None:
    required = [key for key in REQUIRED if not (for_dataset and key == "sampling_rate")]
    reviews = [one_of(text, REVIEW_OPTIONS) for text in _each(answers.get("review", []))]
    also = [*also, "revision"] if "revise" in reviews else also
    if missing := [key for key in (*also, *required) if key not in answers]:
        raise ValueError(f"there is no answer for {', '.join(missing)}")
    for key in ("approve_config", "approve_attach"):
        if explicit(_each(answers[key])[-1]) is None:
            raise ValueError(f"{key}: its last answer must be yes or no")
        if any(explicit(text) is False for text in _each(answers[key])):
            return  # it ends there, so later rounds need no answers
    for key in required[1:]:
        rounds = 1 + reviews.count("next") + (0 if key == "choice" else reviews.count("revise"))
        usable = [text for text in _each(answers[key], rounds) if "approve" not in key or explicit(text)]
        if len(usable) < rounds:
            raise ValueError(f"{key} will be asked {rounds} times, and has too few answers")
