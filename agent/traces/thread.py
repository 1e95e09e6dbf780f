"""A thread or a trajectory as one Run.

It is the latest root, since that is where LangSmith writes the score. Its inputs hold the messages that open the
conversation and its outputs all the rest, so that whatever shows or alters a run does the same for a thread.
It also has `turns`, the number of roots, and `blank_turns`, the number of those that add no message, of which
`errored_turns` ended in an error.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from ..common.records import Json
from .chat import Chat, chat_messages
from .records import Run
from .run import UNANSWERED, in_start_order, thread_of
from .trajectory import add_trace

NO_THREAD_ID = (
    "Have the application put the same `thread_id` (or `session_id`) in the metadata of every turn's root run, "
    'as in config={"metadata": {"thread_id": ...}}.'
)
MESSAGES_NEEDED = (
    "Have each turn's root run take and return a `messages` list, in LangChain, OpenAI or Anthropic form: "
    'inputs {"messages": [{"role": "user", "content": ...}]} and '
    'outputs {"messages": [{"role": "assistant", "content": ...}]}.'
)


def threads_of(roots: Iterable[Run]) -> list[Run]:
    """Roots with no thread id are left out."""
    return [as_thread(turns) for turns in _grouped(root for root in roots if thread_of(root))]


def trajectories_of(roots: Iterable[Run]) -> list[Run]:
    """From roots with their children. A trace with no thread id is a trajectory of its own."""
    return [as_trajectory(turns) for turns in _grouped(roots)]


def conversation_of(root: Run) -> str:
    """What the turns of one thread or trajectory share."""
    return thread_of(root) or root["id"]


def as_thread(turns: Sequence[Run]) -> Run:
    turns = in_start_order(turns)
    chat = Chat()
    blank = []
    for turn in turns:
        if sides_without_messages(turn):
            blank.append(turn)
        else:
            chat.add_turn(_messages(turn, "inputs"), _messages(turn, "outputs"))
    return _as_one_run(turns, chat.messages, blank)


def as_trajectory(turns: Sequence[Run]) -> Run:
    turns = in_start_order(turns)
    chat = Chat()
    blank = []
    for turn in turns:
        before = len(chat.messages)
        add_trace(chat, turn)
        if len(chat.messages) == before:
            blank.append(turn)
    return _as_one_run(turns, chat.messages, blank)


def outside_any_thread(root: Run) -> Run:
    """Stands in where there is no thread at all, so that a judge's check can say why."""
    return root | {"turns": 0, "blank_turns": 0}


def is_whole(run: Run) -> bool:
    """Whether it is an assembled thread or trajectory, and not a plain run."""
    return "turns" in run


def is_blank_whole(run: Run) -> bool:
    """Whether it is a thread or a trajectory to which no turn adds a message."""
    return is_whole(run) and run["blank_turns"] == run["turns"]


def messages_of(run: Run, *, with_steps: bool = False) -> list[Json]:
    """Of an assembled run, or of a plain one as a thread of one turn."""
    if not is_whole(run):
        run = as_trajectory([run]) if with_steps else as_thread([run])
    if is_blank_whole(run):
        return []
    return _messages(run, "inputs") + _messages(run, "outputs")


def why_blank(roots: Sequence[Run]) -> str | None:
    """What the application must do, if LangSmith would assemble no thread from these roots or threads."""
    if not roots:
        return None
    threaded = [root for root in roots if thread_of(root)]
    needs = [] if threaded else [f"No run has a thread id. {NO_THREAD_ID}"]
    if lack := why_no_messages(threaded or roots):
        needs.append(lack)
    return " ".join(needs) or None


def why_no_messages(roots: Sequence[Run]) -> str | None:
    lacks = list(takewhile(bool, map(sides_without_messages, roots)))
    if len(lacks) < len(roots):
        return None
    always = [side for side in ("inputs", "outputs") if all(side in lack for lack in lacks)]
    where = " or ".join(always) or "inputs and outputs alike"
    return f"No root run among these has `messages` in its {where}. {MESSAGES_NEEDED}"


def sides_without_messages(root: Run) -> list[str]:
    return [side for side in ("inputs", "outputs") if not _messages(root, side)]


def _messages(run: Run, side: str) -> list[Json]:
    listed = (run.get(side) or {}).get("messages")
    if not isinstance(listed, list):
        return []
    return listed if run.get("turns", 0) > run.get("blank_turns", 0) else chat_messages(listed)


def _grouped(roots: Iterable[Run]) -> Iterable[list[Run]]:
    turns: dict[str, list[Run]] = defaultdict(list)
    for root in roots:
        if not root.get("pending"):
            turns[conversation_of(root)].append(root)
    return turns.values()


def _as_one_run(turns: Sequence[Run], messages: list[Json], blank: Sequence[Run]) -> Run:
    run = {key: value for key, value in turns[-1].items() if key != "children"}
    run |= {"turns": len(turns), "blank_turns": len(blank)}
    run["errored_turns"] = sum(bool(turn.get("error")) for turn in blank)
    if not all(turn.get("error") for turn in turns):
        run["error"] = None  # a rule takes a thread if any of its turns passes the filter
    if not messages:
        return run
    messages = messages + chat_messages((run.get("extra") or {}).get(UNANSWERED) or [])
    roles = [message["role"] for message in messages]
    opening = roles.index("assistant") if "assistant" in roles else len(roles)
    return run | {"inputs": {"messages": messages[:opening]}, "outputs": {"messages": messages[opening:]}}
