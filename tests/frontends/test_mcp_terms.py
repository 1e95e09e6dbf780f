"""An assistant is told what to do with tools and arguments, never with command-line flags."""

import ast
import asyncio
import re
from pathlib import Path

import pytest
from frontends.assistant import call, in_this_process, paused_at, refused, willing
from support import NOT_EMPTY, export, shop_runs, write

import evalsmith
from evalsmith.frontends.mcp.terms import reworded
from evalsmith.practice.server import Response

FLAG = re.compile(r"(?:^|[\s(`])--[a-z]")
TWO_FUNCTIONS = NOT_EMPTY.replace("perform_eval", "first") + NOT_EMPTY.replace("perform_eval", "second")
LENGTH = 'def perform_eval(run, example=None):\n    return {"score": len(run["outputs"]["answer"])}\n'
TAKE_A_SOURCE = {
    "inspect": {},
    "backtest": {"file": "mine.py"},
    "search_runs": {},
    "open_run": {"run_id": "abcdef"},
    "tally_runs": {"code": "def tally(run): pass"},
    "try_draft": {"draft": NOT_EMPTY},
}


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ({}, "`project`, or `traces` for an export"),
        ({"project": "shop"}, "use `traces` on an export"),
        ({"project": "shop", "dataset": "d"}, "one of `project`, `traces` and `dataset`"),
    ],
)
def test_a_source_that_cannot_be_used(source, advice):
    write("mine.py", NOT_EMPTY)

    async def assist():
        async with in_this_process() as client:
            return [await refused(client, tool, **given, **source) for tool, given in TAKE_A_SOURCE.items()]

    for error in asyncio.run(assist()):
        assert advice in error and not FLAG.search(error)


def test_a_backtests_errors_and_warnings():
    runs = shop_runs(20)
    labels = write("labels.csv", "run_id,label\n" + "".join(f"{run['id']},pass\n" for run in runs))
    given = {"traces": export(runs), "labels": labels}

    async def assist():
        async with in_this_process() as client:
            two = write("two.py", TWO_FUNCTIONS)
            return {
                "`function`": await refused(client, "backtest", file=two, **given),
                "`limit`": (await call(client, "backtest", file=two, function="first", limit=5, **given))["text"],
                "`pass_at`": (await call(client, "backtest", file=write("length.py", LENGTH), **given))["text"],
            }

    for argument, said in asyncio.run(assist()).items():
        assert argument in said and not FLAG.search(said)


def test_a_conversation_that_is_cut_off(workspace):
    async def assist(turn):
        async with in_this_process(willing([])) as client:
            workspace.intercept = lambda request, serve: Response(503, {}) if request.is_write else serve()
            error = await refused(client, "answer", conversation=turn["conversation"], question=turn["question"]["id"])
            assert f'`start` tool, with `resume` set to "{turn["conversation"]}"' in error and not FLAG.search(error)
            workspace.intercept = lambda _, serve: serve()
            resumed = await call(client, "start", resume=turn["conversation"])
            assert resumed["question"]["key"] == "backtest"

    asyncio.run(assist(paused_at("approve_config")))


def test_no_message_that_can_reach_an_assistant_keeps_a_flag():
    """A new one needs its argument or command in terms.py, or wording that suits every front end."""
    package = Path(evalsmith.__file__).parent
    out_of_reach = ("frontends", "manage/rollout.py", "manage/uploading.py", "views/folders.py", "traces/masking")
    out_of_reach += ("backtest/sandbox/worker.py", "backtest/workers.py")  # a worker's own arguments
    out_of_reach += ("manage/folder_mark.py", "manage/once_listed.py")  # git's
    messages = []
    for path in package.rglob("*.py"):
        if not path.relative_to(package).as_posix().startswith(out_of_reach):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
            messages += [text for text in texts if isinstance(text, str) and FLAG.search(text)]
    # A message that ends in a space goes on with a value, such as a conversation's id.
    left = [text for text in messages if FLAG.search(reworded(text + "1a" if text.endswith(" ") else text))]
    assert messages and set(left) <= {"--evaluator"}  # a word of the review command, which stays whole


def test_the_review_command_reaches_the_user_whole():
    command = "evalsmith review --traces runs.jsonl --evaluator mine.py --pass-at 3"
    assert reworded(f"Raise --limit, or run:\n{command}") == f"Raise `limit`, or run:\n{command}"


def test_a_turn_that_goes_on_says_how_to_get_the_rest(workspace, monkeypatch):
    monkeypatch.setattr("evalsmith.frontends.mcp.results.PAGE_BYTES", 300)

    async def assist():
        async with in_this_process() as client:
            first = await call(client, "start", project="shop")
            return first, await call(client, "status", conversation=first["conversation"], page=first["pages"])

    first, last = asyncio.run(assist())
    assert "call status with page 2" in first["next"] and "goes on" not in last["next"]
