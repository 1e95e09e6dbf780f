"""Over MCP, nothing spends past the allowance or runs the user's agent without the person."""

import asyncio
import shlex
from pathlib import Path

import pytest
from frontends.assistant import (
    PROTOCOLS,
    call,
    connected,
    declining,
    file_of,
    fits,
    in_this_process,
    refused,
    reply,
    unticked,
    willing,
)
from mcp_types import ElicitResult
from prices.billing import judge, report_usage, usd
from support import NOT_EMPTY, ON_TOPIC, advance, export, shop_runs, write, writes

from evalsmith.api import Conversation

MODEL = "gpt-4.1"
DEAR = (400, 8000)
UNWILLING = [None, declining, unticked]
AGENT = """from pathlib import Path
Path("imported").touch()

def answer(inputs):
    print("thinking")
    return {"answer": "On Friday"}
"""
EXPERIMENT = {"agent": "parcel_agent:answer", "dataset": "parcels", "evaluators": ["mine.py"]}


@pytest.fixture
def bill(model, monkeypatch):
    """Each call costs about twenty times the estimate."""
    monkeypatch.setenv("EVALSMITH_MODEL", MODEL)
    report_usage(monkeypatch, *DEAR)
    return lambda: sum("<reply>" in str(body["messages"][-1]) for body in model.requests) * usd(MODEL, *DEAR)


@pytest.fixture
def parcels(workspace):
    examples = [{"inputs": {"question": f"Parcel {n}?"}, "outputs": {"answer": "Friday"}} for n in range(3)]
    workspace.store.add_dataset("parcels", examples)
    write("parcel_agent.py", AGENT)
    write("mine.py", f'{NOT_EMPTY}open("imported", "w").close()\n')


def rubric(number):
    return ON_TOPIC.replace("the question.", f"question {number}.")


@pytest.mark.parametrize("person", UNWILLING)
def test_repeated_calls_share_one_dollar(bill, person):
    traces = export(shop_runs())

    async def assist():
        async with in_this_process(person) as client:
            for number in range(4):
                await client.call_tool("try_draft", {"draft": rubric(number), "traces": traces})
                await client.call_tool("backtest", {"file": judge(), "traces": traces})
                assert "allowed" not in (await call(client, "allow_spending", usd=50, said={"approve": True}))["text"]
            assert "allow_spending" in await refused(client, "try_draft", draft=rubric(9), traces=traces)
            assert "It flags 6" in (await call(client, "try_draft", draft=NOT_EMPTY, traces=traces))["text"]

    asyncio.run(assist())
    assert 0.5 < bill() <= 1


@pytest.mark.parametrize("mode", PROTOCOLS)
def test_a_yes_allows_the_amount_that_was_shown_and_no_more(bill, mode):
    seen, given = [], {"file": judge(), "traces": export(shop_runs(60)), "limit": 60}

    async def assist():
        async with in_this_process(willing(seen), mode) as client:
            assert "Stopped after" in await refused(client, "backtest", **given)
            before = bill()
            await call(client, "allow_spending", usd=0.5)
            assert "no call was made" in await refused(client, "backtest", **given) and bill() == before
            for number in range(3):
                await client.call_tool("try_draft", {"draft": rubric(number), "traces": given["traces"]})
            assert 0.4 < bill() - before <= 0.5

    asyncio.run(assist())
    assert len(seen) == 1 and "up to $0.50 more" in seen[0] and fits(seen[0])


@pytest.mark.parametrize("person", UNWILLING)
def test_an_assistant_cannot_accept_a_conversations_price(workspace, bill, person):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_cost", choice=judge())

    async def assist():
        async with in_this_process(person) as client:
            turn = await call(client, "status", conversation=conversation.id)
            assert turn["question"]["key"] == "approve_cost"
            await reply(client, turn, text="yes")

    asyncio.run(assist())
    assert 0.5 < bill() <= 1


@pytest.mark.parametrize("person", UNWILLING)
def test_without_approval_no_code_runs_and_nothing_is_written(workspace, parcels, person):
    async def assist():
        async with in_this_process(person) as client:
            return await call(client, "experiment", **EXPERIMENT, said={"approve": True}, yes=True)

    result = asyncio.run(assist())
    assert result["rejected"] and not Path("imported").exists() and writes(workspace) == []
    command = shlex.split(result["next"].split("`")[1])
    assert command[:4] == ["evalsmith", "experiment", "parcel_agent:answer", "--dataset=parcels"]


def test_a_yes_to_an_edited_dialog_file_runs_nothing(workspace, parcels):
    async def person(_, asked):
        file_of(asked.message).write_text("something else")
        return ElicitResult(action="accept", content={"approve": True})

    async def assist():
        async with in_this_process(person) as client:
            return await call(client, "experiment", **EXPERIMENT)

    assert "nothing was approved" in asyncio.run(assist())["rejected"] and not Path("imported").exists()


def test_an_approved_experiment_runs_the_agent_as_it_now_is(workspace, parcels, model):
    seen = []

    async def assist():
        async with connected("legacy", willing(seen)) as client:
            first = await call(client, "experiment", **EXPERIMENT | {"evaluators": ["mine.py", judge()]})
            write("parcel_agent.py", AGENT.replace("On Friday", ""))
            return first, await call(client, "experiment", **EXPERIMENT)

    first, second = asyncio.run(assist())
    assert "not-empty | 1.00 | 3 of 3" in first["text"] and "on-topic | 1.00 | 3 of 3" in first["text"]
    assert "not-empty | 0.00 | 3 of 3" in second["text"] and first["experiment"] != second["experiment"]
    shown = " ".join(seen[0].split())
    expected = ("parcel_agent:answer", "3 examples", "dataset parcels", workspace.url, "5 calls", "stop at $1.00")
    assert fits(seen[0]) and all(part in shown for part in expected), shown


def test_an_experiment_is_not_made_once_its_judge_costs_more_than_was_approved(workspace, parcels, model, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL", MODEL)
    # The experiment has a process of its own, so it is the agent that makes the model report a dear call.
    write("parcel_agent.py", f"{AGENT}import evalsmith.llm.client as c\nc.tokens_of = lambda _: (400, 40_000)\n")

    async def assist():
        async with in_this_process(willing([])) as client:
            return await refused(client, "experiment", **EXPERIMENT | {"evaluators": [judge()]})

    assert "more than the user approved" in asyncio.run(assist())
    assert len(model.requests) == 2 and writes(workspace) == []


def test_an_agent_that_kills_its_process_leaves_the_server_running(workspace, parcels):
    write("parcel_agent.py", "import os\nos._exit(7)\n")

    async def assist():
        async with in_this_process(willing([])) as client:
            assert "ended early, with code 7" in await refused(client, "experiment", **EXPERIMENT)
            assert "MODULE:OBJECT" in await refused(client, "experiment", **EXPERIMENT | {"agent": "--yes"})

    asyncio.run(assist())
