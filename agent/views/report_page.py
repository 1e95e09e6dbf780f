"""A report as one web page to send to a team. `report.html` draws the shapes that are measured here."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Table, Text
from ..common.records import Data
from ..common.trials import share
from ..monitoring.records import DailyScores, ProjectReport, Watched
from .page import page_of
from .report import conclusion_view, failure_view, findings_view, heading_view, health_view, worst_first
from .report_chart import LEAST_FULL_RATE, day_table, every_day, failure_rate
from .report_status import utc_today


class DayColumn(Data):
    label: str
    height: float
    """As a percentage of its plot."""
    is_raised: bool


class Plot(Data):
    caption: str
    kind: str
    days: list[DayColumn]


class PlottedTable(Table):
    """The page draws its plots, and folds the table under them."""

    plots: list[Plot]
    first_day: str
    last_day: str


class LinkedFacts(Facts):
    link: str


def report_page(report: ProjectReport) -> str:
    blocks: list[Block] = [conclusion_view(report), *health_view(report.evaluators)]
    for watched in worst_first(report):
        blocks.append(heading_view(watched))
        if watched.daily:
            blocks.append(_plotted(watched))
        blocks += findings_view(watched)
        for number, failure in enumerate(watched.failures, start=1):
            blocks.append(_linked(failure_view(failure, number)))
    blocks.append(Text(text="Days are those of the runs, in UTC. The last one is not over.", tone="quiet"))
    return page_of(f"{report.project}: evaluators on {utc_today()}", blocks, [])


def _linked(failure: Facts) -> Facts:
    facts = dict(failure.facts)
    link = facts.pop("link", "")
    if not link.startswith(("https://", "http://")):
        return failure
    return LinkedFacts(title=failure.title, facts=facts, link=link)


def _plotted(watched: Watched) -> PlottedTable:
    days = every_day(watched, utc_today())
    plots = []
    if watched.has_verdicts:
        rates = [failure_rate(day) for day in days]
        full = max(LEAST_FULL_RATE, *rates)
        caption = f"Share that failed, from 0 to {share(full)}"
        if watched.change:
            caption += f". The rise, in red after the line, began on {watched.change.since:%b %d}"
        plots.append(Plot(caption=caption, kind="rate", days=_columns(watched, days, rates, full)))
    counts = {"Scored": [day.scored for day in days], "Evaluator errors": [day.errors for day in days]}
    for name, values in counts.items():
        if most := max(values):
            columns = _columns(watched, days, values, most)
            plots.append(Plot(caption=f"{name}, from 0 to {most:,} a day", kind="count", days=columns))
    table = day_table(watched, days, "", with_bars=False)
    first, last = f"{days[0].date:%b %d}", f"{days[-1].date:%b %d}"
    return PlottedTable(columns=table.columns, rows=table.rows, plots=plots, first_day=first, last_day=last)


def _columns(watched: Watched, days: Sequence[DailyScores], values: Sequence[float], full: float) -> list[DayColumn]:
    columns = []
    for day, value in zip(days, values, strict=True):
        label = f"{day.date}: {day.scored:,} scored"
        if watched.has_verdicts:
            label += f", {day.failed or 0:,} failed"
        is_raised = watched.change is not None and day.date >= watched.change.since
        columns.append(DayColumn(label=label, height=round(100 * value / full, 1), is_raised=is_raised))
    return columns
