"""A project of conversations whose turns call a tool, and evaluators for each unit."""

import uuid
from datetime import UTC, datetime, timedelta

from support import verdict_on

GOAL = "name: goal\nrubric: The user got what they came for.\nunit: thread\nvariables: {conversation: all_messages}\n"
STEPS = "name: steps\nrubric: Every step was needed.\nunit: trajectory\nvariables: {trajectory: trajectory}\n"
ANY_TEXT = """def perform_eval(run, example=None):
    return {"key": "cheap", "score": len(str(run.get("outputs"))) < 95}
"""
FEW_TOKENS = """def perform_eval(run, example=None):
    return {"key": "cheap", "score": (run.get("total_tokens") or 0) < 900}
"""


def chat_runs(threads=6, turns=3, *, age=timedelta(hours=1)):
    """Every third thread goes badly: its bookings are refused, at length and at a cost."""
    runs = []
    for thread in range(threads):
        thread_id, is_bad = str(uuid.uuid4()), thread % 3 == 0
        for turn in range(turns):
            start = (datetime.now(UTC) - age - timedelta(seconds=thread * 60 + turns - turn)).isoformat()
            reply = (
                f"Sorry, I could not book seat {turn} for you, whatever I tried." if is_bad else "Booked for Friday."
            )
            step = {"name": "book", "run_type": "tool", "start_time": start, "inputs": {"seat": turn}}
            runs.append(
                {
                    "id": str(uuid.uuid4()),
                    "name": "assistant",
                    "run_type": "chain",
                    "start_time": start,
                    "extra": {"metadata": {"thread_id": thread_id}},
                    "total_tokens": 2000 if is_bad else 300,
                    "inputs": {"messages": [{"role": "user", "content": f"Book seat {turn} on train {thread}."}]},
                    "outputs": {"messages": [{"role": "assistant", "content": reply}]},
                    "children": [step | {"outputs": {"state": "full" if is_bad else "ok"}}],
                }
            )
    return runs


def add_chat(workspace, runs=None):
    project = workspace.store.add_project("chat")
    workspace.store.add_runs(project, runs or chat_runs())
    return project


def verdict_of_any_type(body):
    """As `verdict_on`, for categories and numbers too."""
    reply = verdict_on(body)
    key = next(name for name in reply if name != "comment")
    field = body["response_format"]["json_schema"]["schema"]["properties"][key]
    if "enum" in field:
        reply[key] = field["enum"][0 if reply[key] else -1]
    elif field["type"] == "integer":
        reply[key] = 1 if reply[key] else 5
    return reply
