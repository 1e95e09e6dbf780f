"""Two weeks in the life of the sample support agent, for whatever rules are attached to it."""

import random
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ..common.records import Json
from . import sample_app
from .ageing import make_older
from .releases import BAD_RELEASE, FIRST_RELEASE, HARMLESS_RELEASE
from .server import PracticeServer
from .store import Store, new_id, repeatable_ids, timestamp
from .tracing import tracing_to

DAYS = 14
HARMLESS_RELEASE_DAY = 5
BAD_RELEASE_DAY = 11
TRACES_A_DAY = 60

_COPIED_FIELDS = ("name", "run_type", "inputs", "outputs", "error", "tags", "extra")


class Enquiry(NamedTuple):
    version: str
    question: str
    start: datetime


class TwoWeeks(NamedTuple):
    traces: int
    last_release: str
    released_on: date
    """In UTC, like every day here."""
    handovers: list[str]
    """Root runs whose reply is rightly empty, since a person took over. Oldest first."""


def pass_two_weeks(
    server: PracticeServer, *, bad_release: bool = True, most_judged: int = 0, seed: int = 0
) -> TwoWeeks:
    """Everything so far becomes 14 days older, and the rules score the traffic since. Today is day 14.

    A judge costs money, so each scores at most `most_judged` of these runs, spread evenly.
    """
    store = server.store
    releases = {1: FIRST_RELEASE, HARMLESS_RELEASE_DAY: HARMLESS_RELEASE}
    if bad_release:
        releases[BAD_RELEASE_DAY] = BAD_RELEASE
    enquiries = _enquiries(releases, random.Random(seed))
    new_ids = repeatable_ids(f"after {len(store.past_runs)} past runs")
    traces = [_moved(_recordings(each.version)[each.question], each.start, new_ids) for each in enquiries]
    server.finish_scoring()
    with store.lock:
        make_older(store, timedelta(days=DAYS))
        store.most_past_runs_judged = most_judged
        ids = store.add_past_runs(_project_id(store), traces)
    server.finish_scoring()
    last_release = enquiries[-1].version
    return TwoWeeks(
        traces=len(ids),
        last_release=last_release,
        released_on=next(each.start.date() for each in enquiries if each.version == last_release),
        handovers=[key for key, each in zip(ids, enquiries, strict=True) if each.question in sample_app.FOR_A_PERSON],
    )


def kinds_attached(store: Store) -> list[str]:
    """`code` or `llm`, for each evaluator that would score the agent's traffic."""
    project_id = _project_id(store)
    rules = [rule for rule in store.rules.values() if rule["session_id"] == project_id and rule["is_enabled"]]
    return [store.evaluators[rule["evaluator_id"]]["type"] for rule in rules if rule["evaluator_id"]]


def _project_id(store: Store) -> str:
    [project_id] = [key for key, project in store.projects.items() if project["name"] == sample_app.PROJECT]
    return project_id


def _enquiries(releases: dict[int, str], chance: random.Random) -> list[Enquiry]:
    """People ask the same things throughout; only the agent changes. Today is as busy as any day, whatever the hour."""
    now, shares = datetime.now(UTC), sample_app.everyday_questions()
    enquiries = []
    for day in range(1, DAYS + 1):
        version = releases[max(since for since in releases if since <= day)]
        midnight = datetime.combine(now.date() - timedelta(days=DAYS - day), time.min, UTC)
        length = min(timedelta(days=1), now - midnight)
        questions = chance.choices(list(shares), list(shares.values()), k=TRACES_A_DAY)
        for number, question in enumerate(questions, start=1):
            enquiries.append(Enquiry(version, question, midnight + length * number / (TRACES_A_DAY + 1)))
    # So that a false alarm is among the few latest failures that a report lists.
    enquiries[-1] = enquiries[-1]._replace(question=sample_app.FOR_A_PERSON[0])
    return enquiries


@cache
def _recordings(version: str) -> dict[str, Json]:
    """The trace of each question. The agent always answers alike, so to run it once for each is enough."""
    questions = list(sample_app.everyday_questions())
    with PracticeServer() as scratch, tracing_to(scratch, sample_app.PROJECT):
        for question in questions:
            sample_app.ask(question, version, new_id())
    return dict(zip(questions, _trees(scratch.store), strict=True))


def _trees(store: Store) -> list[Json]:
    """The root runs in order, each with its `children`, and theirs."""
    in_order = sorted(store.runs.values(), key=itemgetter("dotted_order"))
    runs: dict[str, Json] = {run["id"]: run | {"children": []} for run in in_order}
    for run in runs.values():
        if run["parent_run_id"]:
            runs[run["parent_run_id"]]["children"].append(run)
    return [run for run in runs.values() if not run["parent_run_id"]]


def _moved(run: Json, start: datetime, new_ids: Iterator[str]) -> Json:
    """A copy with new ids, which starts at another time."""
    shift = start - datetime.fromisoformat(run["start_time"])
    copy = {field: run[field] for field in _COPIED_FIELDS if field in run}
    copy["id"] = next(new_ids)
    copy["start_time"] = start
    copy["end_time"] = timestamp(datetime.fromisoformat(run["end_time"]) + shift)
    copy["children"] = [
        _moved(child, datetime.fromisoformat(child["start_time"]) + shift, new_ids) for child in run["children"]
    ]
    return copy
