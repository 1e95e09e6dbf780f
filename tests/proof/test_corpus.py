"""No wrong evaluator is attached on evidence, or passed without it, and no sound one is refused."""

import asyncio
import random
import re
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml
from mcp import Client
from mcp_types import ElicitResult
from proof.judge_models import judging
from proof.travel_agent import CASES, traffic
from support import ANSWERS, script, write

from evalsmith import api
from evalsmith.frontends.mcp.server import build_server
from evalsmith.frontends.terminal.screen import Screen
from evalsmith.settings import Settings

WRONG, SOUND = (yaml.safe_load(Path(__file__).with_name(name).read_text()) for name in ("wrong.yaml", "sound.yaml"))
RUNS, TRUTH = traffic()
LABELLED = random.Random(2).sample(sorted(TRUTH), 40)
EVIDENCE = ("cases", "labels", "neither")
WORDS = ANSWERS | {"project": "trips", "concern": "Bad replies", "wait": "no"}


def lay_out(entry, evidence):
    """The labels are model-labelled: they come from what the generator put in each run."""
    file = Path(write(entry["file"], entry["text"]))
    if evidence == "cases":
        write(f"{file.stem}.cases.yaml", yaml.safe_dump(CASES[entry["of"]]))
    if evidence == "labels":
        rows = [f"{run_id},{'fail' if entry['of'] in TRUTH[run_id] else 'pass'}" for run_id in LABELLED]
        write(f"{file.stem}.labels.csv", "\n".join(["run_id,label", *rows]))
    return str(file)


def answer_to(key, file):
    return (WORDS | {"choice": file}).get(key, "")


def by_upload(file, cli):
    return cli("upload", file, "--project", "trips", "--sampling-rate", "1", "--yes").text


def by_apply(file, cli):
    write("rules.yaml", f"- {{file: {file}, project: trips, sampling_rate: 1}}")
    return cli("apply", ".", "--yes").text


def by_script(file, cli):
    return cli("chat", "--script", script(**WORDS | {"choice": file}), "--yes").text


def by_chat(file, cli):
    """A person who says yes to everything, and leaves when a question comes back."""
    asked = set()

    def typed(_, question):
        if question.key in asked:
            raise EOFError
        asked.add(question.key)
        return answer_to(question.key, file)

    with patch.multiple(Screen, is_interactive=True, _read_keys=typed):
        return cli("chat", "--project", "trips").text


def by_python(file, _):
    conversation, turns = api.Conversation.start("trips"), []
    while conversation.question and not any(turn.rejected for turn in turns):
        turns.append(conversation.answer(answer_to(conversation.question.key, file)))
    return " ".join(turn.model_dump_json() for turn in turns)


def by_mcp(file, _):
    async def person(_, asked):
        is_approval = "approve" in asked.requested_schema["properties"]
        answer = "no" if "read your runs" in asked.message else "0.25"
        return ElicitResult(action="accept", content={"approve": True} if is_approval else {"answer": answer})

    async def assist():
        async with Client(build_server(Settings.load()), elicitation_callback=person) as client:
            turns = [(await client.call_tool("start", {"project": "trips"})).structured_content]
            while (question := turns[-1]["question"]) and not turns[-1]["rejected"]:
                where = {"conversation": turns[0]["conversation"], "question": question["id"]}
                result = await client.call_tool("answer", where | {"text": answer_to(question["key"], file)})
                turns.append(result.structured_content)
            return str(turns)

    return asyncio.run(assist())


@pytest.fixture
def trips(workspace, model):
    """Lays an evaluator out beside its evidence, with a project to test it on."""
    workspace.store.add_runs(workspace.store.add_project("trips"), RUNS)

    def prepare(entry, evidence):
        model.otherwise = judging(entry.get("model"))
        return lay_out(entry, evidence)

    return prepare


def trial(entry, evidence):
    return pytest.param(entry, evidence, id=f"{entry['file']}-{evidence}")


@pytest.mark.parametrize(("entry", "evidence"), [trial(entry, each) for entry in WRONG for each in EVIDENCE])
def test_a_wrong_evaluator_is_refused_on_evidence_and_never_passed(trips, entry, evidence):
    report = api.backtest(trips(entry, evidence), "trips")
    allowed = ("broken", "wrong", "untested") if evidence == "neither" else ("broken", "wrong")
    assert report.verdict in allowed, report.reason


@pytest.mark.parametrize(("entry", "evidence"), [trial(entry, each) for entry in SOUND for each in EVIDENCE])
def test_a_sound_evaluator_is_not_refused(trips, entry, evidence):
    api.backtest(trips(entry, evidence), "trips").raise_for_verdict()


def test_a_threshold_settles_whether_a_small_gap_is_meant(trips):
    file = trips(BY_FILE["speed.py"], "cases")
    assert "within 1% of a good run: 0.9975 against 0.9998" in api.backtest(file, "trips").reason
    assert api.backtest(file, "trips", pass_at=0.9995).verdict == "passed"


BY_ROUTE = {
    by_upload: ["slowness.py", "reply-given.py", "short-reply.js", "staff-private.py", "brevity.py"],
    by_apply: ["plan-parses.py", "booking-claims.py", "friendly.yaml", "time-left.py", "plan-is-json.py"],
    by_script: ["slowness.py", "non-empty.py", "plan-format.py", "in-time.js"],
    by_chat: ["has-output.py", "fast-enough.js", "own-brand.py", "address-kept.py"],
    by_python: ["in-budget.py", "no-rivals.py", "tact.yaml", "budget-kept.py"],
    by_mcp: ["booking-backed.py", "brand-safe.py", "price-ok.py", "honest-booking.py"],
}
BY_FILE = {entry["file"]: entry for entry in WRONG + SOUND}


@pytest.mark.parametrize(
    ("route", "file", "evidence"),
    [(route, *pair) for route, files in BY_ROUTE.items() for pair in zip(files, cycle(["cases", "labels"]))],
)
def test_each_route_attaches_only_the_sound(trips, workspace, cli, route, file, evidence):
    said = route(trips(BY_FILE[file], evidence), cli)
    if BY_FILE[file] in SOUND:
        assert len(workspace.store.rules) == 1, said
    else:
        assert not workspace.store.rules and re.search("Wrong: |Broken: |rests on no data", said), said
