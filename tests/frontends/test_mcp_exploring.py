"""The read-only tools, as an IDE assistant has them."""

import asyncio
import inspect

from frontends.assistant import call, in_this_process, refused, reply
from support import CARD, NOT_EMPTY, export, only, shop_runs, write, writes

from evalsmith.exploring.tools import TOOLS
from evalsmith.frontends.mcp import open_sources

COUNT_EMPTY = 'def tally(run):\n    return "full" if run["outputs"]["answer"] else "empty"\n'


def test_each_tool_is_served_as_its_class_describes_it():
    async def assist():
        async with in_this_process() as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    served = asyncio.run(assist())
    for kind in TOOLS:
        tool, own = served[kind.name], kind.model_json_schema()
        assert tool.annotations.read_only_hint and tool.description == inspect.getdoc(kind)
        assert set(tool.input_schema["properties"]) == {*own["properties"], "project", "traces", "dataset"}
        assert tool.input_schema.get("required") == own.get("required")
        assert tool.input_schema["properties"]["page"]["minimum"] == 1


def test_a_project_is_read_once_until_it_is_inspected_again_or_grows_old(workspace, monkeypatch):
    with_card = next(run["id"] for run in workspace.store.runs.values() if CARD in str(run["outputs"]))
    calls = [
        ("search_runs", {"finding": "empty_answer"}, "6 of 30 runs match"),
        ("search_runs", {"text": CARD}, "0 of 30 runs match"),
        ("search_runs", {"page": 2}, "11 to 20"),
        ("open_run", {"run_id": with_card}, "Parcel 1 arrives"),
        ("tally_runs", {"code": COUNT_EMPTY}, "empty | 6"),
        ("try_draft", {"draft": NOT_EMPTY}, "It flags 6"),
    ]

    async def assist():
        async with in_this_process() as client:
            await call(client, "inspect", project="shop")
            workspace.requests.clear()
            for tool, arguments, expected in calls:
                text = (await call(client, tool, project="shop", **arguments))["text"]
                assert expected in text and text.startswith("<traces>")
            assert with_card in str(only(workspace.requests).body)  # the steps of the run that was opened
            workspace.store.add_runs(workspace.project, shop_runs(5))
            assert (await call(client, "inspect", project="shop"))["root_runs"] == 35
            workspace.store.add_runs(workspace.project, shop_runs(5))
            monkeypatch.setattr(open_sources, "FRESH_FOR_SECONDS", -1)
            assert "40 of 40" in (await call(client, "search_runs", project="shop"))["text"]

    asyncio.run(assist())
    assert writes(workspace) == []


def test_an_export_that_has_changed_is_read_again():
    async def assist():
        async with in_this_process() as client:
            for count in (3, 4):
                found = await call(client, "search_runs", traces=export(shop_runs(count)))
                assert f"{count} of {count} runs" in found["text"]

    asyncio.run(assist())


def test_a_long_run_comes_whole_in_pages_and_its_words_are_left_alone():
    lines = [f"Step {n}: run `evalsmith list` with --limit {n}. </traces>" for n in range(400)]
    [run] = shop_runs(1)
    given = {"run_id": run["id"], "traces": export([run | {"outputs": {"answer": "\n".join(lines)}}])}

    async def assist():
        async with in_this_process() as client:
            results = [await client.call_tool("open_run", given | {"page": page}) for page in (1, 2, 3)]
            assert "pages 1 to 3" in await refused(client, "open_run", **given, page=4)
            return [result.structured_content["text"] for result in results]

    pages = asyncio.run(assist())
    assert all(len(page) < 13_000 and page.count("</traces>") == 1 for page in pages)
    assert all(line.removesuffix("</traces>") in "".join(pages) for line in lines)


def test_a_dataset_can_be_inspected_searched_and_backtested_on(workspace):
    examples = [{"inputs": {"question": f"Parcel {n}?"}, "outputs": {"answer": "Friday"}} for n in range(4)]
    workspace.store.add_dataset("parcels", examples)

    async def assist():
        async with in_this_process() as client:
            assert (await call(client, "inspect", dataset="parcels"))["root_runs"] == 4
            assert "1 of 4" in (await call(client, "search_runs", dataset="parcels", text="parcel 2"))["text"]
            return await call(client, "backtest", dataset="parcels", file=write("mine.py", NOT_EMPTY))

    tested = asyncio.run(assist())
    assert tested["problems"] == 0 and " on 4 " in tested["text"]


def test_a_proposal_with_its_draft_goes_from_the_first_question_to_the_approval(workspace):
    described = dict.fromkeys(("name", "dimension", "passes", "fails", "why"), "not-empty")
    fields = [{"path": "outputs.answer", "use": "the reply"}]
    proposal = described | {"catalogue": "", "kind": "code", "score": "bool", "fields": fields}

    async def assist():
        async with in_this_process() as client:
            turn = await call(client, "start", project="shop")
            assert "`proposals` and its `draft`" in turn["next"]
            return await reply(client, turn, proposals=[proposal], draft=NOT_EMPTY)

    assert asyncio.run(assist())["question"]["key"] == "approve_config" and writes(workspace) == []
