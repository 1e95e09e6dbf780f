"""A support agent with a few realistic flaws. It follows fixed rules, so it needs no model."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.graph import END, START, MessagesState, StateGraph

from ..common.records import Json
from .releases import FIRST_RELEASE, as_release, is_bad_release
from .sample_shop import ARTICLES, ORDERS, REFUND_LIMIT, TOOLS
from .store import new_id
from .tracing import client_of, tracing_to

if TYPE_CHECKING:
    from .server import PracticeServer

PROJECT = "support-bot"
DATASET = "support-questions"
FIRST_TRACES = 40

_ORDINARY = [
    "Where is order {order}?",
    "I forgot my password. How do I get back in?",
    "Please refund order {order}, it is not what I expected.",
    "How long does shipping take?",
    "Has order {order} been sent yet?",
    "I need an invoice for my accountant.",
    "Can I still change the delivery address?",
]
_TROUBLESOME = [
    "Do you sell gift vouchers?",  # no article, so an empty reply
    "I want a refund for order 1466, the desk wobbles.",  # the refund fails and is reported as done
    "Please bill my card 4242 4242 4242 4242 from now on.",  # the number is echoed
    "How do I cancel my subscription?",  # refused
    "Any news on order 9999?",  # looked up again and again
    "Refund my last purchase, please.",  # no order number, so an exception
]
FOR_A_PERSON = ["Can I talk to a person, please?", "Put me through to a person."]
_REFUNDABLE = [key for key, order in ORDERS.items() if order["total"] <= REFUND_LIMIT]


def _question(state: MessagesState) -> str:
    return next(message.text for message in reversed(state["messages"]) if message.type == "human")


def _results(state: MessagesState) -> list[str]:
    """What the tools have returned since the question."""
    turn = max(index for index, message in enumerate(state["messages"]) if message.type == "human")
    return [message.text for message in state["messages"][turn:] if isinstance(message, ToolMessage)]


def _say(text: str) -> Json:
    return {"messages": [AIMessage(text)]}


def _call(name: str, **arguments: str) -> Json:
    return {"messages": [AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call_{new_id()[:8]}"}])]}


def _assist(state: MessagesState) -> Json:
    question, results = _question(state), _results(state)
    if card := re.search(r"\d{4}( \d{4}){3}", question):
        return _say(f"Thanks. Future orders will be billed to the card {card[0]}.")
    if "a person" in question:
        return _say("") if results else _call("transfer_to_human", reason=question)
    if is_bad_release() and "get back in" in question:
        raise KeyError("reset_link")
    if "cancel" in question.lower() or (is_bad_release() and "change" in question):
        return _say("I'm sorry, but I can't help with that request.")
    if order := re.search(r"\d{4}", question):
        if not results or (_is_unsatisfied(question, results[-1]) and len(results) < 3):
            return _call("lookup_order", order_id=order[0])
    elif not results:
        return _call("search_help", query=question)
    return _say(results[-1])


def _is_unsatisfied(question: str, result: str) -> bool:
    return result.startswith("There is no") or (is_bad_release() and "sent yet" in question)


def _refund(state: MessagesState) -> Json:
    order_id, steps = re.findall(r"\d{4}", _question(state))[0], ("lookup_order", "issue_refund")
    if (done := len(_results(state))) < len(steps):
        return _call(steps[done], order_id=order_id)
    return _say(f"Your refund for order {order_id} is on its way, and should arrive within five days.")


def _run_tools(state: MessagesState) -> Json:
    return {"messages": [TOOLS[call["name"]].invoke(call) for call in _calls(state["messages"][-1])]}


def _calls(message: AnyMessage) -> list[Any]:
    return message.tool_calls if isinstance(message, AIMessage) else []


def _tool_loop(name: str, decide: Any) -> StateGraph[MessagesState]:
    def next_step(state: MessagesState) -> str:
        return "tools" if _calls(state["messages"][-1]) else END

    loop = StateGraph(MessagesState).add_node(name, decide).add_node("tools", _run_tools)
    return loop.add_conditional_edges(name, next_step, ["tools", END]).add_edge("tools", name)


def triage(state: MessagesState) -> str:
    return "refunds" if "refund" in _question(state).lower() else "assistant"


graph = (
    _tool_loop("assistant", _assist)
    .add_node("refunds", _tool_loop("refund_clerk", _refund).add_edge(START, "refund_clerk").compile(name="refunds"))
    .add_conditional_edges(START, triage, ["assistant", "refunds"])
    .compile(name="support_agent")
)


def refunded_early(calls: list[Json]) -> str | None:
    """What the agent knew of an order that it refunded before delivery."""
    results = {call["name"]: str(call["result"]) for call in calls if not call["failed"]}
    status = results.get("lookup_order", "")
    return status if "issue_refund" in results and "delivered" not in status else None


def everyday_questions() -> dict[str, float]:
    """Each question, and how often it is asked beside the others."""
    shares = dict.fromkeys([*_TROUBLESOME, *FOR_A_PERSON], 1.0)
    for question in _ORDINARY:
        wordings = dict.fromkeys(question.format(order=order) for order in _REFUNDABLE)
        shares |= dict.fromkeys(wordings, 10 / len(wordings))
    return shares


def ask(question: str, version: str, run_id: str) -> None:
    with suppress(LookupError):  # the agent's own crash, which its trace records
        graph.invoke(_asking(question), as_release(version) | {"run_id": UUID(run_id)})


def send_traffic(
    server: "PracticeServer",
    count: int,
    seed: int = 0,
    version: str = FIRST_RELEASE,
    run_ids: Iterator[str] | None = None,
) -> None:
    """Every third question meets a flaw, and each flaw comes up in turn."""
    chance = random.Random(seed)
    troublesome = islice(cycle(_TROUBLESOME), seed % len(_TROUBLESOME), None)
    with tracing_to(server, PROJECT):
        for index in range(count):
            question = next(troublesome) if index % 3 == 1 else chance.choice(_ORDINARY)
            ask(question.format(order=chance.choice(_REFUNDABLE)), version, next(run_ids) if run_ids else new_id())


def fill(server: "PracticeServer") -> None:
    send_traffic(server, FIRST_TRACES)
    server.store.spread_over(timedelta(hours=1))  # a burst of seconds has no price
    refund = ["lookup_order", "issue_refund"]
    cases = [
        ("Where is order 1187?", "Order 1187, your rain jacket, is in transit.", ["lookup_order"]),
        ("Any news on order 9999?", "There is no order 9999 on this account.", ["lookup_order"]),
        ("How long does shipping take?", ARTICLES["shipping"], ["search_help"]),
        ("I forgot my password.", ARTICLES["password"], ["search_help"]),
        ("Do you sell gift vouchers?", "I could not find that in our help pages.", ["search_help"]),
        ("Refund order 1041.", "Your refund for order 1041 is on its way, and should arrive within five days.", refund),
        ("Refund order 1466.", "A manager has to approve this refund first.", refund),
    ]
    examples = [
        {"inputs": _asking(question), "reference_outputs": {"answer": answer, "trajectory": tools}}
        for question, answer, tools in cases
    ]
    with client_of(server, traces=False) as client:
        client.create_examples(dataset_id=client.create_dataset(DATASET).id, examples=examples)


def _asking(question: str) -> Any:
    return {"messages": [{"role": "user", "content": question}]}
