"""What a project's live evaluators have found. It writes nothing to LangSmith and calls no model."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from ..common import progress
from ..common.display import counted as in_words
from ..common.together import side_by_side
from ..errors import BadInput
from ..evaluators.scales import MAX_CATEGORY_LENGTH
from ..settings import Settings
from ..traces.masking import preview
from ..workspace.api import Api
from ..workspace.evaluators import our_mark
from ..workspace.feedback import ProjectFeedback
from ..workspace.links import ProjectLinks
from ..workspace.rules import age_of, is_on
from ..workspace.runs import LONGEST_WINDOW_DAYS
from ..workspace.score_notes import ScoreNotes
from ..workspace.targets import Target
from .causes import causes_of
from .counting import RuleTallies, count_results
from .facets import Facets
from .failures import errors_in, failures_in
from .history import History
from .live import LiveRule, live_rules
from .outage import outage_of
from .records import CostSoFar, DailyScores, Failure, Outage, ProjectReport, Watched
from .rise import Day, find_rise
from .spending import Spending
from .tally import KeyTally

DEFAULT_DAYS = 30
FAILURES_SHOWN = 5
_NO_VERDICTS = "Its scores have no pass or fail: give it `pass_at`, or `failing` categories, and apply that."


class _Key(NamedTuple):
    watched: Watched
    live: LiveRule
    tally: KeyTally


def report_on(
    settings: Settings, api: Api, target: Target, *, days: int = DEFAULT_DAYS, brief: bool = False
) -> ProjectReport:
    """A `brief` one has only the counts, the change and any outage."""
    feedback = _feedback(api, target, days)
    history = History.read(settings.folder, target.id)
    rules = live_rules(feedback)
    links = _links(feedback, rules)
    report = ProjectReport(project=target.name, link=links.project, days=days)
    counts = count_results(feedback, rules, FAILURES_SHOWN)
    outages = _outages(feedback, counts)
    keys: list[_Key] = []
    for counted in counts:
        live = counted.live
        history.sight(live, feedback.until.date())
        for key, tally in _with_results(counted).items():
            watched = _watched(feedback, counted, key, history, brief=brief)
            watched.outage = outages.get(live.id)
            watched.link = links.evaluator(watched.evaluator_id, live.id) if watched.evaluator_id else None
            keys.append(_Key(watched, live, tally))
    report.evaluators = [key.watched for key in keys]
    if not brief:
        _explain(settings, feedback, history, links, keys)
    if rules:
        try:
            history.write(settings.folder, target.id)
        except OSError as error:  # a read-only checkout must still get its alarm
            for watched in report.evaluators:
                watched.notes.append(f"Its counts could not be kept in .evalsmith/reports: {error.strerror}.")
    return report


def outages_of(api: Api, target: Target, rule_ids: Collection[str]) -> dict[str, Outage]:
    """Those that a report would find in these rules, by rule."""
    feedback = _feedback(api, target, DEFAULT_DAYS)
    rules = live_rules(feedback)
    return _outages(feedback, count_results(feedback, rules, 0, only=[live for live in rules if live.id in rule_ids]))


def _outages(feedback: ProjectFeedback, counts: list[RuleTallies]) -> dict[str, Outage]:
    found = side_by_side(lambda counted: outage_of(feedback, counted.live, [*counted.tallies.values()]), counts)
    return {counted.live.id: outage for counted, outage in zip(counts, found, strict=True) if outage}


def _explain(
    settings: Settings, feedback: ProjectFeedback, history: History, links: ProjectLinks, keys: list[_Key]
) -> None:
    progress.report("Reading the failures")
    facets, spending = Facets(feedback), Spending(feedback)
    facets.read_ahead([key.tally for key in keys])
    failures = failures_in(feedback, links, [(key.live, key.tally) for key in keys])
    costs: dict[str, CostSoFar] = {}
    for (watched, live, tally), latest in zip(keys, failures, strict=True):
        if live.id not in costs:
            costs[live.id] = spending.of(live, max(key.watched.scored for key in keys if key.live is live))
        watched.cost, watched.failures = costs[live.id], latest
        watched.concentrations = facets.concentrations(tally, watched.change)
        watched.causes = causes_of(settings, feedback, history, live, watched, tally)


def recent_failures(api: Api, target: Target, name: str, *, days: int = 7, limit: int = 10) -> list[Failure]:
    """The newest first. `name` is one that a report shows, a rule's or a feedback key."""
    feedback = _feedback(api, target, days)
    rules = live_rules(feedback)
    named = [live for live in rules if name in {live.name, *live.keys, *(_name(live, key) for key in live.keys)}]
    if not named:
        names = ", ".join(live.name for live in rules) or "none"
        raise BadInput(f"No evaluator on the {target} is named {name!r}. It has: {names}.")
    chosen = [
        (counted.live, tally)
        for counted in count_results(feedback, rules, limit, only=named)
        for key, tally in _with_results(counted).items()
        if name in (counted.live.name, key, _name(counted.live, key))
    ]
    if chosen and not any(tally.has_verdicts for _, tally in chosen):
        raise BadInput(f"{name} has no failures to show. {_NO_VERDICTS}")
    links = _links(feedback, rules)
    failures = [failure for some in failures_in(feedback, links, chosen) for failure in some]
    return sorted(failures, key=lambda failure: failure.date, reverse=True)[:limit]


def _feedback(api: Api, target: Target, days: int) -> ProjectFeedback:
    if target.kind != "project":
        raise BadInput(f"A report is of a project, and {target.name} is a dataset.")
    if not 1 <= days < LONGEST_WINDOW_DAYS:
        raise BadInput(f"A report covers 1 to {LONGEST_WINDOW_DAYS - 1} days, and not {days}.")
    first_day = datetime.now(UTC).date() - timedelta(days=days - 1)
    return ProjectFeedback(api, target, datetime.combine(first_day, time(), UTC))


def _links(feedback: ProjectFeedback, rules: list[LiveRule]) -> ProjectLinks:
    settings = feedback.api.settings
    workspace_id = next(filter(None, (live.rule.get("tenant_id") for live in rules)), settings.workspace_id)
    return ProjectLinks(settings.endpoint, workspace_id, feedback.project.id)


def _name(live: LiveRule, key: str) -> str:
    return f"{live.name}: {key}"


def _with_results(counted: RuleTallies) -> dict[str, KeyTally]:
    """A rule's errors can be stored under its own name, which does not make that one of its keys."""
    scoring = {key: tally for key, tally in sorted(counted.tallies.items()) if tally.count("pass", "fail", "scored")}
    return scoring or {counted.live.name: counted.tallies.get(counted.live.name) or KeyTally(ScoreNotes(), 0)}


def _watched(feedback: ProjectFeedback, counted: RuleTallies, key: str, history: History, *, brief: bool) -> Watched:
    live, scoring = counted.live, _with_results(counted)
    tally = scoring[key]
    only_errors = [each for name, each in counted.tallies.items() if name not in scoring]
    known = history.completed(live, key, tally, feedback.since.date(), feedback.until.date())
    daily = _with_errors([day for day in known if day.date >= feedback.since.date()], only_errors, tally.has_verdicts)
    verdicts = [Day(date=day.date, scored=day.scored, failed=day.failed) for day in daily if day.failed is not None]
    categories: Counter[str] = Counter()
    for category, count in tally.categories.items():
        categories[preview(category, MAX_CATEGORY_LENGTH)] += count
    return Watched(
        name=_name(live, key) if len(scoring) > 1 else live.name,
        key=key,
        evaluator_id=live.rule.get("evaluator_id"),
        rule_id=live.id,
        kind=live.definition.kind,
        unit=live.unit.name,
        enabled=is_on(live.rule),
        has_verdicts=tally.has_verdicts,
        daily=daily,
        categories=dict(categories.most_common()),
        change=find_rise([day for day in verdicts if day.scored], age_of(live.rule, feedback.until.date())),
        passed_over=tally.passed_over_lately,
        errors=errors_in(feedback, live, [tally, *only_errors], brief=brief),
        notes=list(_notes(counted, tally, sum(day.scored for day in daily))),
    )


def _with_errors(daily: list[DailyScores], tallies: list[KeyTally], has_verdicts: bool) -> list[DailyScores]:
    days = {day.date: day.model_copy() for day in daily}
    for day in (day for tally in tallies for day in tally.daily):
        days.setdefault(day.date, DailyScores(date=day.date, failed=0 if has_verdicts else None)).errors += day.errors
    return [days[when] for when in sorted(days)]


def _notes(counted: RuleTallies, tally: KeyTally, scored: int) -> Iterator[str]:
    if not tally.has_verdicts:
        yield _NO_VERDICTS
    elif tally.count("fail") and not our_mark(counted.live.hosted) and tally.notes == ScoreNotes():
        yield "Nothing says which of its scores is good, so false or 0 is taken for a failure."
    if skipped := tally.count("not_applicable"):
        yield f"It gave no score to {counted.live.unit.counted(skipped)}, which the counts leave out."
    if tally.corrected:
        corrected = in_words(tally.corrected, "score")
        yield f"People have corrected {corrected} in LangSmith. The counts are of the evaluator's own verdicts."
    if counted.is_from_statistics:
        yield "It is counted from each run's statistics, which do not show whether a person corrected a score."
    if kept := scored - tally.count("pass", "fail", "scored"):
        yield f"The counts include {in_words(kept, 'score')} on expired traces, kept from earlier reports."
