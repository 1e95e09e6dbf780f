"""Drives the IDE server as an assistant would."""

import json
import os
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult
from rich.cells import cell_len
from support import ANSWERS, CARD, PROGRAM, advance

from evalsmith.api import Conversation
from evalsmith.frontends.mcp.server import build_server
from evalsmith.settings import Settings

PROTOCOLS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@asynccontextmanager
async def connected(mode="auto", person=None):
    server = StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=dict(os.environ), cwd=Path.cwd())
    async with Client(server, mode=mode, elicitation_callback=person) as client:
        assert client.protocol_version == PROTOCOLS[mode]
        yield client


def fits(message):
    return len(message.splitlines()) <= 12 and max(map(cell_len, message.splitlines())) <= 80


def file_of(message):
    return Path(message.splitlines()[-1])


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert len(json.dumps(result.structured_content)) < 5000 and CARD not in str(result)
    return result.structured_content


async def reply(client, turn, **arguments):
    return await call(client, "answer", conversation=turn["conversation"], question=turn["question"]["id"], **arguments)


async def go_on(client, turn, until=lambda question: False):
    while turn["question"] and not until(turn["question"]):
        turn = await reply(client, turn, text=ANSWERS.get(turn["question"]["key"], ""))
        assert not turn["rejected"]
    return turn


def willing(seen):
    async def person(_, asked):
        seen.append(asked.message)
        is_approval = "approve" in asked.requested_schema["properties"]
        return ElicitResult(action="accept", content={"approve": True} if is_approval else {"answer": "0.25"})

    return person


def in_this_process(person=None, mode="auto"):
    return Client(build_server(Settings.load()), mode=mode, elicitation_callback=person)


def paused_at(key):
    conversation = Conversation.start("shop")
    advance(conversation, key)
    return {"conversation": conversation.id, "question": {"id": conversation.question.id}}


async def refused(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def declining(*_):
    return ElicitResult(action="decline")


async def unticked(*_):
    return ElicitResult(action="accept", content={"approve": False})
