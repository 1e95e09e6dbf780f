"""What a project's live evaluators have found."""

from collections.abc import Sequence

from ..backtest.cost import dollars
from ..common.display import Block, Facts, Text, Tone, counted, filled, first_few
from ..monitoring.records import Cause, CostSoFar, Failure, ProjectReport, Watched
from .report_chart import day_chart
from .report_status import health_of, utc_today

FAILURES_SHOWN = 3
SUMMARY_LINES = 6
CATEGORIES_SHOWN = 8
_URGENCY: list[Tone] = ["problem", "warning", "plain", "good"]


def report_view(report: ProjectReport) -> list[Block]:
    """It ends with the summary, which is what stays on a terminal and at the foot of a job's log."""
    blocks: list[Block] = []
    for watched in worst_first(report):
        blocks.append(heading_view(watched))
        if watched.daily:
            blocks.append(day_chart(watched, utc_today()))
        blocks += findings_view(watched)
        blocks += failures_view(watched.failures[:FAILURES_SHOWN])
    return [*blocks, *health_view(report.evaluators), conclusion_view(report)]


def summary_view(report: ProjectReport) -> list[Block]:
    """A few lines, the worst first."""
    ordered = worst_first(report)
    if not ordered:
        return [conclusion_view(report)]
    opening = f"What {counted(len(ordered), 'evaluator')} found in {report.project}, {period_of(report)}:"
    blocks: list[Block] = [Text(text=opening, tone="heading"), *health_view(ordered)[:SUMMARY_LINES]]
    if len(ordered) > SUMMARY_LINES:
        more = len(ordered) - SUMMARY_LINES
        blocks.append(Text(text=f"`evalsmith report` shows these and {more} more.", tone="quiet"))
    return blocks


def failures_view(failures: Sequence[Failure]) -> list[Block]:
    return [failure_view(failure, number) for number, failure in enumerate(failures, start=1)]


def failure_view(failure: Failure, number: int) -> Facts:
    subject = f"thread {failure.thread_id}" if failure.thread_id else f"run {failure.run_id}"
    facts = {"request": failure.request, "answer": failure.answer, "result": failure.result, "why": failure.comment}
    if failure.request and not failure.answer:
        facts["answer"] = "(empty)"
    if failure.is_corrected:
        facts["corrected"] = "A person has since marked it as a pass."
    facts["link"] = failure.link or ""
    title = f"Failure {number}, on {failure.date}: {subject}"
    return Facts(title=title, facts=filled(facts))


def heading_view(watched: Watched) -> Text:
    return Text(text=f"{watched.name} ({watched.kind}, for each {watched.unit})", tone="heading")


def findings_view(watched: Watched) -> list[Block]:
    facts = {"where": "\n".join(concentration.text for concentration in watched.concentrations)}
    categories = [f"{name} {count:,}" for name, count in watched.categories.items()]
    facts["categories"] = ", ".join(first_few(categories, CATEGORIES_SHOWN))
    if watched.errors.count:
        apart = f"{watched.errors.count:,} of the evaluator's own, counted as neither scored nor failed."
        facts["errors"] = "\n".join([apart, *watched.errors.examples])
    facts["cost"] = _cost(watched.cost)
    facts["note"] = "\n".join(watched.notes)
    blocks: list[Block] = [Facts(facts=filled(facts))]
    if watched.causes:
        blocks.append(_causes(watched.causes))
    return blocks


def health_view(evaluators: Sequence[Watched]) -> list[Text]:
    lines = []
    for watched in evaluators:
        health = health_of(watched, utc_today())
        lines.append(Text(text=f"{watched.name}: {health.text}", tone=health.tone))
    return sorted(lines, key=lambda line: _URGENCY.index(line.tone))


def conclusion_view(report: ProjectReport) -> Text:
    if not report.evaluators:
        return Text(text=f"No evaluator is attached to {report.project}. `evalsmith chat` builds one.", tone="warning")
    tones = [health_of(watched, utc_today()).tone for watched in report.evaluators]
    worse = sum(watched.change is not None for watched in report.evaluators)
    blind = sum(watched.outage is not None for watched in report.evaluators)
    doubtful = tones.count("warning")
    text = f"{worse} of {counted(len(tones), 'evaluator')} got worse in {report.project}, {period_of(report)}."
    if blind:
        text += f" {blind} {'is' if blind == 1 else 'are'} not scoring, and could not show a rise."
        text += " `evalsmith audit` looks for the cause."
    if doubtful:
        text += f" {doubtful} {'needs' if doubtful == 1 else 'need'} a look."
    return Text(text=text, tone=min(tones, key=_URGENCY.index))


def worst_first(report: ProjectReport) -> list[Watched]:
    return sorted(report.evaluators, key=lambda watched: _URGENCY.index(health_of(watched, utc_today()).tone))


def period_of(report: ProjectReport) -> str:
    return "today" if report.days == 1 else f"over the last {report.days} days"


def _causes(causes: Sequence[Cause]) -> Facts:
    labels = {"suspect": "suspect", "clear": "checked", "unknown": "unknown"}
    facts = {
        label: "\n".join(cause.text for cause in causes if cause.finding == finding)
        for finding, label in labels.items()
    }
    return Facts(title="The application, or the evaluator?", facts=filled(facts))


def _cost(cost: CostSoFar) -> str:
    amount = dollars(cost.usd)
    if cost.is_estimate and cost.usd:
        amount += ", estimated"
    return f"{amount}. {cost.basis}".strip()
