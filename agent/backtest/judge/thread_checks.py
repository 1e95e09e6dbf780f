"""Checks that LangSmith would have something to assemble for a thread's or a trajectory's judge."""

from collections.abc import Iterator, Sequence

from ...common.display import counted
from ...evaluators.remark import Remark
from ...evaluators.units import THREAD, Unit
from ...traces.records import Run
from ...traces.thread import MESSAGES_NEEDED, is_blank_whole, is_whole, messages_of, why_blank, why_no_messages

MOST_BLANK = 0.2
"""LangSmith grades and bills a blank like any other, and its score counts among the real ones."""

_ERRORS_UNSEEN = (
    "A thread's judge never sees an error: score those with a check on each run, such as `no-error`, "
    "or have the application catch them and reply."
)
_STEPS_NEEDED = "Have the application trace its model calls as `llm` runs, and its tools as `tool` runs."


def nothing_to_grade(unit: Unit, runs: Sequence[Run]) -> Remark | None:
    """`runs` are assembled ones, or cases, which need no thread id."""
    if not runs:
        return None
    if any(messages_of(run, with_steps=unit is not THREAD) for run in runs):
        is_too_many = sum(map(is_blank_whole, runs)) > MOST_BLANK * len(runs)
        return blank_wholes(unit, runs) if is_too_many else None
    if unit is not THREAD:
        message = "No trace has messages, a model call or a tool call, so the judge would grade a blank."
        return Remark(kind="unresolved", message=message, fix=_STEPS_NEEDED, run_id=runs[0]["id"])
    fix = why_blank(runs) if is_whole(runs[0]) else why_no_messages(runs)
    if all(run.get("errored_turns") and run["errored_turns"] == run["turns"] for run in runs):
        fix = f"Every turn ended in an error. {_ERRORS_UNSEEN}"
    message = "LangSmith would assemble no conversation from these runs, so the judge would grade a blank."
    return Remark(kind="unresolved", message=message, fix=fix or MESSAGES_NEEDED, run_id=runs[0]["id"])


def blank_wholes(unit: Unit, runs: Sequence[Run]) -> Remark | None:
    blank = list(filter(is_blank_whole, runs))
    if not blank:
        return None
    message = (
        f"LangSmith would assemble {len(blank)} of {unit.counted(len(runs))} as a blank, and grade and bill each. "
        "Here they are left unscored."
    )
    fixes = [gap.fix for gap in _gaps(unit, blank)]
    fix = " ".join([*fixes, "Or give the rule a filter that leaves them out."])
    return Remark(kind="blank_wholes", message=message, fix=fix, run_id=blank[0]["id"])


def missing_turns(unit: Unit, runs: Sequence[Run]) -> Remark | None:
    gaps = list(_gaps(unit, runs))
    if not gaps:
        return None
    message, fix = " ".join(gap.message for gap in gaps), " ".join(gap.fix for gap in gaps)
    return gaps[0].model_copy(update={"message": message, "fix": fix})


def _gaps(unit: Unit, runs: Sequence[Run]) -> Iterator[Remark]:
    """One for each reason why turns are left out."""
    errored = [run.get("errored_turns", 0) for run in runs]
    lacking = [run.get("blank_turns", 0) - run.get("errored_turns", 0) for run in runs]
    if unit is THREAD:
        lack, remedy = "`messages` in the inputs or the outputs", MESSAGES_NEEDED
    else:
        lack, remedy = "messages, model calls and tool calls", _STEPS_NEEDED
    turns = counted(sum(run.get("turns", 1) for run in runs), "turn")
    reasons = [(errored, "because they ended in an error", _ERRORS_UNSEEN), (lacking, f"for want of {lack}", remedy)]
    for counts, reason, fix in reasons:
        if affected := [run for run, count in zip(runs, counts, strict=True) if count]:
            share = f"{sum(counts)} of {turns}, in {len(affected)} of {unit.counted(len(runs))}"
            message = f"The judge does not see {share}, {reason}."
            yield Remark(kind="blank_turns", message=message, fix=fix, run_id=affected[0]["id"])
