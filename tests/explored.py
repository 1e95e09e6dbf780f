"""Made-up agent runs, and an explorer over them."""

import json
import uuid
from pathlib import Path

from support import export

from evalsmith.exploring.explorer import Explorer
from evalsmith.settings import Settings
from evalsmith.sources.export import ExportSource

EMAIL = "nadia.okoro@brightmail.org"
PAGE = 20_000


def run_id(number):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number)))


def exchange(asked, reply, tool=None, result="ok"):
    messages = [{"role": "user", "content": asked}]
    if tool:
        call = {"id": f"call-{asked}", "function": {"name": tool, "arguments": json.dumps({"shelf": 4})}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return [*messages, {"role": "assistant", "content": reply}]


def chat_run(number, messages, **fields):
    run = {"id": run_id(number), "name": "librarian", "run_type": "chain"}
    return run | {"inputs": {"messages": messages[:1]}, "outputs": {"messages": messages}} | fields


def library_runs(count=12):
    """Every fourth renewal fails. The second run holds an address, and two runs make a thread."""
    runs = []
    for number in range(count):
        card = f"The card of {EMAIL}" if number == 1 else "A valid card"
        renewal = "Error: the book is reserved" if number % 4 == 0 else "Renewed until May"
        messages = [
            *exchange(f"Is loan {number} due?", "It is due today.", "find_loan", card),
            *exchange("Renew it, please.", "I have renewed it.", "renew", renewal),
            *exchange("Thanks!", "You're welcome."),
        ]
        metadata = {"thread_id": f"t{number // 2}", "reader": EMAIL if number == 1 else "guest"}
        runs.append(chat_run(number, messages, extra={"metadata": metadata}))
    return runs


def explorer_of(runs, **options):
    return Explorer(Settings.load(), ExportSource(Path(export(runs))), **options)
