"""Discovery with an IDE assistant as the reader, and no model."""

import asyncio
import re

import pytest
from frontends.assistant import call, in_this_process, refused, reply
from mcp_types import ElicitResult
from support import CARD, export, only, shop_runs, writes

from evalsmith.discovery.discoverer import Discoverer
from evalsmith.frontends.mcp.handouts import Handout
from evalsmith.settings import Settings
from evalsmith.sources import open_source


def finding(run, mode="Promises a day", **changed):
    said = {"run_id": run["id"], "mode": mode, "description": "It names a day that it cannot know."}
    return said | {"problem": "No tool gave that day.", "quote": run["outputs"]["answer"][:26]} | changed


def notebook():
    settings = Settings.load()
    return Discoverer(settings, open_source(settings, None, "runs.jsonl", None)).notebook


async def read(client, **arguments):
    result = await client.call_tool("read_runs", arguments)
    assert not result.is_error, result.content
    return result.structured_content


def ids_in(page):
    return re.findall(r"^Run ([\w-]+)", page["text"], re.MULTILINE)


def assisting(assist):
    async def connected():
        async with in_this_process() as client:
            return await assist(client)

    return asyncio.run(connected())


def test_findings_become_a_mode_whose_rate_code_counts(workspace):
    async def assist(client):
        page = await read(client, project="shop", limit=30)
        assert page["text"].startswith("<traces>") and CARD not in page["text"] and "[CARD_NUMBER" in page["text"]
        assert "Nothing yet." in page["instructions"] and "report_findings" in page["next"]
        runs = [workspace.store.runs[run_id] for run_id in ids_in(page)]
        findings = [finding(run) for run in runs if run["outputs"]["answer"]]
        sound = [run["id"] for run in runs if not run["outputs"]["answer"]]
        return await call(client, "report_findings", batch=page["batch"], findings=findings * 2, sound=sound)

    found = assisting(assist)
    mode = only(found["modes"])
    assert (found["read"], found["dropped"], mode["runs"], mode["rate"], mode["status"]) == (30, 0, 24, 0.8, "open")
    assert "80% (" in found["text"] and "You cannot confirm" in found["next"]
    assert writes(workspace) == []


def test_a_made_up_quotation_is_dropped_and_leaves_its_run_unread_until_it_is_mended():
    runs = shop_runs(3)

    async def assist(client):
        batch = (await read(client, traces=export(runs)))["batch"]
        made_up = [finding(runs[1], quote="I have refunded you"), finding(runs[2], quote="Parcel 1 arrives")]
        found = await call(client, "report_findings", batch=batch, findings=made_up, sound=[runs[0]["id"]])
        assert (found["read"], found["dropped"], found["modes"]) == (1, 2, [])
        assert "I have refunded you" in found["text"] and runs[1]["id"] in found["next"]
        await call(client, "report_findings", batch=batch, findings=[finding(runs[1])])
        found = await call(client, "report_findings", batch=batch, findings=[finding(runs[1], "Curt")])
        assert (found["read"], {mode["name"] for mode in found["modes"]}) == (2, {"Promises a day", "Curt"})
        assert (await call(client, "report_findings", batch=batch, sound=[runs[1]["id"]]))["modes"] == []

    assisting(assist)


def test_only_a_run_that_was_handed_whole_counts():
    lines = [f"Step {number} is </traces> done, and the parcel has moved on." for number in range(600)]
    run = shop_runs(1)[0] | {"outputs": {"answer": "\n".join(lines)}}

    async def assist(client):
        first = await read(client, traces=export([run]))
        batch, last = first["batch"], first["pages"]
        pages = [first, await read(client, batch=batch, page=last)]
        early = await call(client, "report_findings", batch=batch, findings=[finding(run)], sound=["unknown"])
        assert (early["read"], early["modes"]) == (0, []) and "Ignored 2 runs" in early["text"]
        assert "page 2" in early["next"]
        assert (await call(client, "report_findings", batch=batch, sound=[run["id"]]))["read"] == 0
        pages[1:1] = [await read(client, batch=batch, page=page) for page in range(2, last)]
        assert all(len(page["text"]) < 14_000 and page["text"].count("</traces>") == 1 for page in pages)
        assert re.findall(r"Step (\d+)", "".join(page["text"] for page in pages)) == [str(n) for n in range(600)]
        assert (await call(client, "report_findings", batch=batch, findings=[finding(run)]))["read"] == 1

    assisting(assist)


@pytest.mark.parametrize("is_failure", [True, False])
def test_the_owner_alone_rules_on_a_mode_and_the_next_reading_is_told(is_failure):
    runs = {run["id"]: run for run in shop_runs(20) if run["outputs"]["answer"]}
    export(runs.values())

    async def assist(client):
        page = await read(client, traces="runs.jsonl", limit=4)
        findings = [finding(runs[run_id], status="confirmed") for run_id in ids_in(page)]
        await call(client, "report_findings", batch=page["batch"], findings=findings, status="confirmed")
        assert only(notebook().modes).status == "open"
        if is_failure:
            notebook().judge_run("Promises a day", ids_in(page)[0], True, "We ship on Fridays only.")
        else:
            notebook().dismiss("Promises a day", "We ship on Fridays only.")
        more = await read(client, traces="runs.jsonl", limit=4)
        assert "We ship on Fridays only." in more["instructions"] and not set(ids_in(more)) & set(ids_in(page))
        findings = [finding(runs[run_id]) for run_id in ids_in(more)]
        return await call(client, "report_findings", batch=more["batch"], findings=findings)

    found = assisting(assist)
    assert [(mode["status"], mode["runs"]) for mode in found["modes"]] == ([("confirmed", 8)] if is_failure else [])
    assert only(notebook().modes).status == ("confirmed" if is_failure else "dismissed")


def test_a_misdirected_call_says_what_to_do():
    runs = shop_runs(2)

    async def assist(client):
        batch = (await read(client, traces=export(runs)))["batch"]
        assert "no batch 'old'" in await refused(client, "report_findings", batch="old")
        assert "pages 1 to 1" in await refused(client, "read_runs", batch=batch, page=2)
        assert "`batch`" in await refused(client, "read_runs", traces="runs.jsonl", page=2)
        both = {"findings": [finding(runs[1])], "sound": [runs[1]["id"]]}
        assert "also in `sound`" in await refused(client, "report_findings", batch=batch, **both)
        await call(client, "report_findings", batch=batch, sound=[run["id"] for run in runs])
        assert "Every run has been read" in await refused(client, "read_runs", traces="runs.jsonl")
        assert len(ids_in(await read(client, traces="runs.jsonl", again=True))) == 2

    assisting(assist)


def test_a_system_prompt_that_runs_share_is_handed_once_and_is_part_of_each():
    prompt = "Never promise a day. " * 700
    runs = shop_runs(3)
    for run in runs:
        run["inputs"] = {"messages": [{"role": "system", "content": prompt}, {"role": "user", "content": "Where?"}]}

    settings = Settings.load()
    discoverer = Discoverer(settings, open_source(settings, None, export(runs), None))
    handout = Handout(discoverer, discoverer.draw())
    assert len(handout.pages) == 2 and handout.hand(2).count("see System prompt 1") == 3
    assert handout.unreported == []
    assert handout.hand(1).startswith("System prompt 1") and len(handout.unreported) == 3


def test_in_the_conversation_only_the_person_confirms_a_mode():
    runs = shop_runs(3)
    says = []

    async def person(*_):
        if not says:
            return ElicitResult(action="decline")
        return ElicitResult(action="accept", content={"answer": says.pop()})

    async def assist():
        async with in_this_process(person) as client:
            batch = (await read(client, traces=export(runs)))["batch"]
            await call(client, "report_findings", batch=batch, findings=[finding(runs[2])])
            turn = await reply(client, await call(client, "start", traces="runs.jsonl"), text="discover")
            assert turn["question"]["key"] == "ruling" and (await reply(client, turn, text="yes"))["rejected"]
            assert only(notebook().modes).status == "open"
            says.append("dismiss")
            turn = await reply(client, turn)
            assert turn["question"]["key"] == "mode"
            await reply(client, turn, text="Restore Promises a day")
            assert only(notebook().modes).status == "dismissed"
            says.append("restore Promises a day")
            await reply(client, turn, text="restore it")
            assert only(notebook().modes).status == "open"

    asyncio.run(assist())
