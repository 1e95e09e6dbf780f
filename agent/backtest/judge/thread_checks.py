"""Checks that LangSmith would have something to assemble for a thread's or a trajectory's judge."""

from collections.abc import Sequence

from ...common.display import counted
from ...evaluators.remark import Remark
from ...evaluators.units import THREAD, Unit
from ...traces.records import Run
from ...traces.thread import MESSAGES_NEEDED, messages_of, why_blank, why_no_messages

_STEPS_NEEDED = "Have the application trace its model calls as `llm` runs, and its tools as `tool` runs."


def nothing_to_grade(unit: Unit, runs: Sequence[Run]) -> Remark | None:
    """`runs` are assembled ones, or cases, which need no thread id."""
    if not runs or any(messages_of(run, with_steps=unit is not THREAD) for run in runs):
        return None
    if unit is not THREAD:
        message = "No trace has messages, a model call or a tool call, so the judge would grade a blank."
        return Remark(kind="unresolved", message=message, fix=_STEPS_NEEDED, run_id=runs[0]["id"])
    fix = why_blank(runs) if "turns" in runs[0] else why_no_messages(runs)
    message = "LangSmith would assemble no conversation from these runs, so the judge would grade a blank."
    return Remark(kind="unresolved", message=message, fix=fix or MESSAGES_NEEDED, run_id=runs[0]["id"])


def missing_turns(unit: Unit, runs: Sequence[Run]) -> Remark | None:
    affected = [run for run in runs if run.get("blank_turns")]
    if not affected:
        return None
    blank, turns = sum(run["blank_turns"] for run in affected), sum(run.get("turns", 1) for run in runs)
    lack = "`messages` in the inputs or the outputs" if unit is THREAD else "messages, model calls and tool calls"
    message = (
        f"The judge does not see {blank} of {counted(turns, 'turn')}, in {len(affected)} of "
        f"{unit.counted(len(runs))}, for want of {lack}."
    )
    fix = MESSAGES_NEEDED if unit is THREAD else _STEPS_NEEDED
    return Remark(kind="blank_turns", message=message, fix=fix, run_id=affected[0]["id"])
