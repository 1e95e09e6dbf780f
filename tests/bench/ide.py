"""The tools of the MCP server, which is already up."""

import asyncio
import os
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from support import PROGRAM, write

from . import helpdesk
from .programs import ANSWERED, beside_import, generated
from .timing import Took

TALLY = "def tally(run):\n    return [call['name'] for call in run['calls']]"


def ide(server):
    asyncio.run(_over_mcp(server))


async def _over_mcp(server):
    program = StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=dict(os.environ))
    async with Client(program) as client:

        async def timed(name, tool, most=None, **arguments):
            began = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            took = Took(time.perf_counter() - began)
            assert not result.is_error and not result.structured_content.get("job"), result.content
            beside_import(f"MCP `{tool}`{name}", lambda: took, most, 1)
            return result.structured_content

        turn = await timed(" on a project", "start", project="shop")
        await timed("", "status", 0.1, conversation=turn["conversation"])
        await timed("", "answer", 0.1, conversation=turn["conversation"], question=turn["question"]["id"])
        await timed(", 50 runs", "inspect", 0.1, traces=str(generated(50)))
        await timed(", 2,000 runs", "backtest", file=write("answered.py", ANSWERED), traces=str(generated(2000)))
        draft = Path(helpdesk.check()).read_text(encoding="utf-8")
        for count, evaluators in ((200, 1), (3000, 5)):
            size, path = f", {count:,} traces", str(helpdesk.export_of(count))
            await timed(size, "search_runs", traces=path, text="locked laptop")
            await timed(size, "open_run", traces=path, run_id=next(helpdesk.traces(count))["id"])
            await timed(size, "tally_runs", traces=path, code=TALLY)
            await timed(size, "try_draft", traces=path, draft=draft)
            await timed(size, "read_runs", traces=path)
            server.store.rules.clear()
            project = helpdesk.scored_project(server, count, evaluators)
            await timed(f", {count * evaluators:,} scores", "report", project=project)
