"""An agent's trial run, and an experiment's results."""

from collections.abc import Mapping

from ..backtest.results import Score
from ..common.display import Block, Facts, Table, Text, counted
from ..experiments.summary import ScoreSummary, Summary
from ..experiments.trial import Trial
from ..traces.masking import preview

SHOWN_CHARACTERS = 200


def trial_view(trial: Trial) -> list[Block]:
    sides = (trial.example["outputs"] or {}, trial.outputs)
    rows = [
        [key, *(preview(side[key], SHOWN_CHARACTERS) if key in side else "(absent)" for side in sides)]
        for key in sides[0] | sides[1]
    ]
    facts = {"input": preview(trial.example["inputs"], SHOWN_CHARACTERS), "tools": ", ".join(trial.tools) or "none"}
    return [
        Facts(title="One run of your agent", facts=facts),
        Table(columns=["Field", "In the dataset", "From your agent"], rows=rows),
        *(Text(text=mismatch, tone="warning") for mismatch in trial.mismatches),
    ]


def known_cases_view(scores: Mapping[str, tuple[Score | str | None, Score | str | None]]) -> list[Block]:
    rows = [
        [name, *("no score" if score is None else preview(str(score), SHOWN_CHARACTERS) for score in pair)]
        for name, pair in scores.items()
    ]
    table = Table(
        title="Evaluators on known cases", columns=["Evaluator", "The reference", "An empty output"], rows=rows
    )
    blind = [name for name, (good, bad) in scores.items() if good == bad]
    doubt = "These cannot tell those two apart, which is a fault if they are meant to judge the output"
    warning = Text(text=f"{doubt}: {', '.join(blind)}.", tone="warning")
    return [*([table] if rows else []), *([warning] if blind else [])]


def _mean_of(scores: ScoreSummary) -> str:
    if scores.value_counts:
        return ", ".join(f"{name} {count}" for name, count in scores.value_counts.items())
    if scores.mean is None:
        return "none"
    return f"{scores.mean:.2f} (lower is better)" if scores.better == "lower" else f"{scores.mean:.2f}"


def summary_view(summary: Summary) -> list[Block]:
    rows = [[each.name, _mean_of(each), f"{each.scored} of {summary.examples}"] for each in summary.scores]
    blocks: list[Block] = [Table(title="Scores", columns=["Evaluator", "Mean", "Scored"], rows=rows)] if rows else []
    failed = {"The agent": summary.failures} | {each.name: each.crashes for each in summary.scores}
    blocks += [
        Text(text=f"{who} failed on {counted(len(causes), 'example')}. The first: {causes[0]}", tone="warning")
        for who, causes in failed.items()
        if causes
    ]
    if summary.attached:
        blocks.append(Text(text=f"Attached to the dataset, so LangSmith runs them: {', '.join(summary.attached)}."))
    if summary.skipped:
        blocks.append(Text(text=f"Not run here as well, being the same as attached: {', '.join(summary.skipped)}."))
    for attached, local in summary.edits.items():
        text = f"Your {attached} differs from the attached one, so it ran here as {local}."
        blocks.append(Text(text=f"{text} To attach a file in its place, use `evalsmith upload --replace`."))
    for each in summary.scores:
        if each.missing:
            text = f"LangSmith has not scored {counted(each.missing, 'example')} for {each.name}."
            blocks.append(Text(text=f"{text} Any later scores will be on the experiment's page.", tone="warning"))
    return blocks
