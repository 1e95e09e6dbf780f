"""Revises a judge's rubric from its mistakes, and tests the revision on labels that it never saw."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...common import progress, texts
from ...common.records import Data, fingerprint
from ...evaluators.paths import resolve
from ...evaluators.spec import Judge
from ...llm import client
from ...llm.brief import quotes_from
from ...settings import Settings
from ...traces.masking import preview
from ...traces.records import Run
from ..allowance import Allowance
from ..labels import Label, Labels
from ..results import Result
from ..tester import Improvement
from ..tokens import Tokens, assumed_reply_tokens, tokens_in
from .runner import JudgeRunner

FEWEST_HELD_OUT = 5
MISTAKES_SHOWN = 6
LONGEST_VALUE = 40_000


class Revision(Data):
    rubric: str


def is_held_out(run_id: str) -> bool:
    """By the id alone, so that no later round can train on a label that an earlier one tested on."""
    return int(fingerprint(run_id), 16) % 2 == 0


def improvement_calls(runner: JudgeRunner, runs: Sequence[Run], labels: Mapping[str, str]) -> list[Tokens]:
    """The labelled runs by this rubric, the revision itself, and the held-out runs by the revised one."""
    labelled = [run for run in runs if run["id"] in labels]
    held_out = [run for run in labelled if is_held_out(run["id"])]
    if len(held_out) < FEWEST_HELD_OUT:
        return []
    usual = runner.usual_call(held_out)
    revision = Tokens(MISTAKES_SHOWN * usual.sent, usual.received)
    return [*runner.uncached_calls(labelled), revision, *[usual] * len(held_out)]


def improve(settings: Settings, judge: Judge, runs: Sequence[Run], given: Labels, allowance: Allowance) -> Improvement:
    labels = given.by_run

    def score(version: Judge, some: Sequence[Run]) -> list[Result]:
        return JudgeRunner.of(settings, version, allowance).score(some)

    labelled = [run for run in runs if run["id"] in labels]
    held_out = [run for run in labelled if is_held_out(run["id"])]
    training = [run for run in labelled if not is_held_out(run["id"])]
    if len(held_out) < FEWEST_HELD_OUT:
        return Improvement(f"Too few labels to test a revision: {FEWEST_HELD_OUT} must be held out. Label more runs.")
    mistakes = [
        _describe(judge, run, result, given.given[run["id"]])
        for run, result in zip(training, score(judge, training), strict=True)
        if {result.outcome, labels[run["id"]]} == {"pass", "fail"}
    ]
    if not mistakes:
        return Improvement("The judge made no mistake on the half of the labels that a revision may see.")
    progress.report("Revising the rubric")
    request = texts.prompt("improve", rubric=judge.rubric, mistakes="\n\n".join(mistakes[:MISTAKES_SHOWN]))
    try:
        rubric = _revised_rubric(settings, request, allowance)
    except client.UnusableReply as error:
        return Improvement(f"The model wrote no revision: {error}.")
    if quotes_from(rubric, (str(resolve(path, run)) for run in training for path in judge.variables.values())):
        return Improvement("The model's revision copied text from a trace, so it was set aside.")
    revised = judge.model_copy(update={"rubric": rubric or judge.rubric})
    # A failed call is neither right nor wrong, so only runs that both versions scored are compared.
    pairs = zip(score(judge, held_out), score(revised, held_out), strict=True)
    both = [pair for pair in pairs if all(result.outcome in ("pass", "fail") for result in pair)]
    old, new = (sum(pair[side].outcome == labels[pair[side].run_id] for pair in both) for side in (0, 1))
    text = f"On {len(both)} labels that the revision never saw, it is right on {new} and the current rubric on {old}."
    return Improvement(text, revised) if new > old else Improvement(f"{text} The current one stays.")


def _revised_rubric(settings: Settings, request: str, allowance: Allowance) -> str:
    expected = Tokens(tokens_in(request), assumed_reply_tokens(settings.model))
    billing = partial(allowance.pay_for_reply, settings.model, expected)
    room = partial(allowance.room_for, settings.model, lambda: expected)
    return client.ask(settings, [("human", request)], Revision, billing, room).rubric.strip()


def _describe(judge: Judge, run: Run, result: Result, label: Label) -> str:
    values = [f"{name}: {preview(resolve(path, run), LONGEST_VALUE)}" for name, path in judge.variables.items()]
    said = f"{result.outcome} ({result.value})" if result.value else result.outcome
    verdicts = [f"judge: {said}, because: {preview(result.comment, 300)}", f"owner: {label.verdict}"]
    if label.note:
        verdicts.append(f"owner's note: {preview(label.note, LONGEST_VALUE)}")
    return "\n".join(["<case>", *values, *verdicts, "</case>"])
