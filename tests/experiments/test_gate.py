import asyncio
import sys
from pathlib import Path

import pytest
from chats import GOAL
from frontends.assistant import call, in_this_process, refused, willing
from support import CARD, ON_TOPIC, only, write, writes

from evalsmith.errors import BadInput
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.experiments.marks import ExampleMark
from evalsmith.experiments.outline import outline_of
from evalsmith.experiments.ready_made import fitted_to
from evalsmith.experiments.request import ExperimentRequest
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api

AGENT = """import json
from pathlib import Path

def run(n):
    plan = json.loads(Path("plan.json").read_text())
    if n in plan["crash"]:
        raise ValueError("no luck")
    return {"answer": "wrong" if n in plan["wrong"] else f"It is {n}"}
"""
RIGHT = """def right(run, example):
    return {"score": (run.get("outputs") or {}).get("answer") == example["outputs"]["answer"], "comment": "compared"}
"""
IS_WRONG = '(run.get("outputs") or {}).get("answer") == "wrong"'
EVALUATORS = {
    "right": RIGHT,
    "errs": f"# better: lower\ndef errs(run, example):\n    return {{'score': {IS_WRONG}}}\n",
    "kind": f"# failing: bad\ndef kind(run, example):\n    return {{'value': 'bad' if {IS_WRONG} else 'fine'}}\n",
    "topic": f"def topic(run, example):\n    return {{'value': 'other' if {IS_WRONG} else 'sums'}}\n",
    "brittle": f"def brittle(run, example):\n    return {{'score': 1 / (not {IS_WRONG})}}\n",
    "shy": f"def shy(run, example):\n    return {{'score': None if {IS_WRONG} else 1}}\n",
    "size": "# better: lower\ndef size(run, example):\n    return {'score': len(run['outputs']['answer'])}\n",
}
EXAMPLES = [{"inputs": {"n": n}, "outputs": {"answer": f"It is {n}"}} for n in range(12)]


@pytest.fixture
def run(workspace, cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "planned", raising=False)
    monkeypatch.setattr("evalsmith.experiments.hosted_scores.FIRST_PAUSE_SECONDS", 0.01)
    workspace.store.add_dataset("sums", EXAMPLES)
    write("planned.py", AGENT)
    for name, source in EVALUATORS.items():
        write(f"{name}.py", source)

    def experiment(options, wrong=(), crash=(), dataset="sums", agent="planned:run"):
        write("plan.json", f'{{"wrong": {list(wrong)}, "crash": {list(crash)}}}')
        workspace.requests.clear()
        return cli("experiment", agent, "--dataset", dataset, "--json", *options.split())

    return experiment


def check(ran):
    return only(ran.json["gate"]["checks"])


def named(ran):
    return sorted(int(each["inputs"].strip("{}").split(":")[1]) for each in check(ran)["worse"])


def attach(cli, file="right.py"):
    assert cli("upload", file, "--dataset", "sums", "--yes").code == 0


@pytest.mark.parametrize(("key", "met", "missed"), [("right", 0.75, 0.76), ("errs", 0.25, 0.24), ("kind", 0.75, 0.76)])
def test_a_minimum_counts_crashes_as_the_worst_score_in_either_direction(run, key, met, missed):
    assert run(f"--evaluator {key}.py --min {key}={met}", wrong=[3, 4], crash=[7]).code == 0
    ran = run(f"--evaluator {key}.py --min {key}={missed}", wrong=[3, 4], crash=[7])
    assert (ran.code, named(ran)) == (1, [3, 4, 7])
    assert f"The gate failed on {key}" in ran.text and "no luck" in ran.text


def test_an_evaluators_errors_count_against_the_gate_and_are_stored_as_errors(run, workspace):
    ran = run("--evaluator brittle.py --min brittle=0.9", wrong=[5, 6])
    assert (ran.code, named(ran), check(ran)["mean"]) == (1, [5, 6], 10 / 12)
    assert sum(bool((row.get("extra") or {}).get("error")) for row in workspace.store.feedback) == 2


def test_a_crash_fails_a_scale_with_no_worst_score_and_no_scores_fail_any(run):
    assert run("--evaluator size.py --min size=20").code == 0
    assert run("--evaluator size.py --min size=20", crash=[4]).code == 1
    ran = run("--evaluator shy.py --min shy=0.5", wrong=range(12))
    assert (ran.code, check(ran)["reasons"]) == (1, ["It scored no example."])


@pytest.mark.parametrize("key", ["right", "errs", "kind"])
def test_a_baseline_fails_a_drop_and_passes_noise_and_gains(run, key):
    options = f"--evaluator {key}.py --baseline {run(f'--evaluator {key}.py', wrong=[0]).json['experiment']}"
    dropped = run(options, wrong=range(7))
    assert (dropped.code, named(dropped), check(dropped)["change"]["mean"]) == (1, [1, 2, 3, 4, 5, 6], -0.5)
    assert f"The change is {'+' if key == 'errs' else '-'}0.5 (95% interval" in dropped.text
    noisy = run(options, wrong=[1])
    assert (noisy.code, named(noisy), check(noisy)["improved"]) == (0, [1], 1) and "would pass" in noisy.text
    assert (run(f"{options} --strict", wrong=[1]).code, run(f"{options} --strict").code) == (1, 0)


@pytest.mark.parametrize("version", [(0, 15), (0, 17), (0, 19)])
def test_a_baseline_is_found_by_name_or_id_on_any_server(run, workspace, version):
    workspace.store.version = version
    name = run("--evaluator right.py").json["experiment"]
    identifier = only([key for key, row in workspace.store.projects.items() if row["name"] == name])
    assert run(f"--evaluator right.py --baseline {name}").code == 0
    assert run(f"--evaluator right.py --baseline {identifier}", wrong=range(8)).code == 1
    assert name in run("--evaluator right.py --baseline absent").err


@pytest.mark.parametrize(
    ("key", "change", "reason"),
    [
        ("right", {"crash": [5]}, "1 example crashed"),
        ("brittle", {"wrong": [5]}, "1 example crashed or could not be scored"),
        ("shy", {"wrong": range(7)}, "no score to 7 examples"),
        ("shy", {"wrong": [3, 4, 5]}, "no score to 3 examples"),
    ],
)
def test_lost_evidence_fails_a_comparison(run, key, change, reason):
    baseline = run(f"--evaluator {key}.py").json["experiment"]
    ran = run(f"--evaluator {key}.py --baseline {baseline}", **change)
    assert ran.code == 1 and reason in only(check(ran)["reasons"]) and 5 in named(ran)


def test_an_empty_output_that_gets_no_score_counts_as_a_crash(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "mute", raising=False)
    write("mute.py", AGENT.replace('"wrong" if', "None if"))
    write("heard.py", "def heard(run, example):\n    return {'score': 1 if run['outputs']['answer'] else None}\n")
    ran = run("--evaluator heard.py --min heard=0.9", wrong=[3, 4], agent="mute:run")
    assert (ran.code, named(ran), check(ran)["mean"]) == (1, [3, 4], 10 / 12)
    compared = f"--evaluator heard.py --baseline {ran.json['experiment']}"
    assert [run(compared, wrong=wrong, agent="mute:run").code for wrong in ([3, 4], [3, 4, 5])] == [0, 1]


def test_an_agent_that_returns_nothing_is_not_the_better_for_being_short(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "void", raising=False)
    write("void.py", AGENT.replace('raise ValueError("no luck")', "return None"))
    base = run("--evaluator size.py", agent="void:run").json["experiment"]
    ran = run(f"--evaluator size.py --baseline {base}", crash=[3, 4], agent="void:run")
    assert (ran.code, named(ran)) == (1, [3, 4])


@pytest.mark.parametrize("crash", [range(5), range(7, 12)])
def test_crashes_on_neighbouring_examples_are_scored_like_any_others(run, crash):
    ran = run("--evaluator right.py --min right=0.5", crash=crash)
    assert (ran.code, check(ran)["mean"]) == (0, 7 / 12)


def test_an_empty_output_may_be_what_the_reference_wants():
    assert ExampleMark().given({"names": []}, {"names": []}).fault is None
    assert ExampleMark().given({"names": []}, {"names": ["Ada"]}).fault == "agent"


def test_a_mean_says_how_many_examples_it_leaves_out(run):
    assert "does not apply to the other 9" in run("--evaluator shy.py --min shy=0.9", wrong=range(9)).text


def test_an_evaluator_made_lenient_since_the_baseline_cannot_pass_a_worse_agent(run):
    both = "--evaluator right.py --evaluator errs.py"
    options = f"{both} --baseline {run(both).json['experiment']}"
    write("right.py", RIGHT.replace(' == example["outputs"]["answer"]', " is not None"))
    ran = run(options, wrong=range(7))
    assert ran.code == 2 and "right has been edited since the baseline" in ran.text
    gate = run(f"{options} --min right=0.5").json["gate"]
    assert (gate["status"], list(gate["not_compared"])) == ("passed", ["right"])


def test_a_corrected_reference_is_no_gain_to_set_against_a_drop(run, workspace):
    baseline = run("--evaluator right.py", wrong=range(4)).json["experiment"]
    for example in workspace.store.examples.values():
        if example["inputs"]["n"] < 4:
            example.update(outputs={"answer": "wrong"}, modified_at="2099-01-01T00:00:00Z")
    ran = run(f"--evaluator right.py --baseline {baseline}", wrong=range(10))
    assert (ran.code, ran.json["gate"]["edited_examples"], check(ran)["change"]["mean"]) == (1, 4, -0.75)


def test_a_baselines_evaluator_errors_and_peoples_scores_are_no_gain(run, workspace):
    baseline = run("--evaluator brittle.py", wrong=[8, 9]).json["experiment"]
    for row in list(workspace.store.feedback):
        by_hand = {"key": "brittle", "score": 0, "feedback_source": {"type": "app"}}
        workspace.store.add_feedback(workspace.store.runs[row["run_id"]], **by_hand)
    compared = check(run(f"--evaluator brittle.py --baseline {baseline}"))
    assert (compared["examples"], compared["improved"]) == (10, 0)


def test_a_gate_that_would_lack_evidence_starts_no_experiment(run, workspace, model):
    workspace.store.add_dataset("tools", [{"inputs": {"n": 1}, "outputs": {"trajectory": ["add"]}}])
    workspace.store.add_dataset("few", EXAMPLES[:3])
    few = run("--evaluator right.py", dataset="few").json["experiment"]
    base = run("--evaluator right.py --evaluator topic.py --evaluator shy.py", wrong=range(12)).json["experiment"]
    for options, dataset, cause in [
        ("--evaluator right.py --min rihgt=1", "sums", "The keys are: right"),
        ("--evaluator right.py --min right=nan", "sums", "--min takes"),
        ("--evaluator right.py --min 0.5", "sums", "--min takes"),
        ("--evaluator right.py --min right=1 --min right=0", "sums", "twice"),
        ("--evaluator kind.py --min kind=80", "sums", "from 0 to 1"),
        ("--evaluator kind.py --min kind=0", "sums", "could never fail"),
        ("--evaluator right.py --min right=80", "sums", "a limit of 80 could never pass"),
        ("--evaluator right.py --min right=-1", "sums", "a limit of -1 could never fail"),
        ("--evaluator errs.py --min errs=1", "sums", "could never fail"),
        ("--evaluator errs.py --min errs=-1", "sums", "could never pass"),
        ("--evaluator correct --min correct=80", "sums", "could never pass"),
        ("--trajectory exact --min trajectory-exact=80", "tools", "could never pass"),
        (f"--evaluator right.py --baseline {base}", "sums", "none could fall"),
        ("--evaluator topic.py --min topic=1", "sums", "none is marked as bad"),
        ("--evaluator right.py --strict", "sums", "none is named"),
        ("--evaluator right.py --baseline=", "sums", "is empty"),
        (f"--baseline {base}", "sums", "A gate needs scores"),
        (f"--evaluator right.py --baseline {few}", "sums", "not an experiment on the dataset sums"),
        (f"--evaluator right.py --baseline {few}", "few", "it takes 4"),
        (f"--evaluator right.py --evaluator errs.py --baseline {base}", "sums", "no score for errs"),
        (f"--evaluator shy.py --baseline {base}", "sums", "no score for shy"),
        (f"--evaluator topic.py --baseline {base}", "sums", "Nothing can be compared"),
    ]:
        ran = run(options, dataset=dataset)
        assert (ran.code, writes(workspace)) == (2, []) and cause in ran.text, options
    assert model.requests == []
    assert run(f"--evaluator right.py --baseline {few} --strict", dataset="few").code == 0
    base = run("--evaluator right.py").json["experiment"]
    new_key = run(f"--evaluator right.py --evaluator errs.py --min errs=0 --baseline {base}")
    assert (new_key.code, list(new_key.json["gate"]["not_compared"])) == (0, ["errs"])


@pytest.mark.parametrize("file", ["right.py", "on-topic.yaml"])
def test_an_attached_evaluators_scale_bounds_its_minimum(run, cli, workspace, model, file):
    write("on-topic.yaml", ON_TOPIC.replace("input.question", "input.n"))
    attach(cli, file)
    ran = run(f"--min {Path(file).stem}=-1")
    assert (ran.code, writes(workspace)) == (2, []) and "could never fail" in ran.text


def test_a_scale_that_shows_only_in_the_experiment_still_bounds_its_minimum(run):
    write("rare.py", f"def rare(run, example):\n    return {{'score': False if {IS_WRONG} else None}}\n")
    ran = run("--evaluator rare.py --min rare=-1", wrong=[5])
    assert ran.code == 1 and "could never fail" in only(check(ran)["reasons"])


@pytest.mark.parametrize("key", ["right", "errs"])
@pytest.mark.parametrize(
    ("before", "now", "code"),
    [(0, 2, 0), (0, 3, 1), (9, 10, 0), (9, 11, 1)],
    ids=["a sixth", "a quarter", "a third of the passes", "most of the passes"],
)
def test_a_large_drop_fails_though_chance_could_explain_it(run, key, before, now, code):
    baseline = run(f"--evaluator {key}.py", wrong=range(before)).json["experiment"]
    ran = run(f"--evaluator {key}.py --baseline {baseline}", wrong=range(now))
    assert ran.code == code and check(ran)["change"]["high"] > 0


def test_a_comparison_fails_if_all_that_could_fall_has_gone_unscored(run):
    score = f"0 if example['inputs']['n'] else (None if {IS_WRONG} else 1)"
    write("first.py", f"def first(run, example):\n    return {{'score': {score}}}\n")
    ran = run(f"--evaluator first.py --baseline {run('--evaluator first.py').json['experiment']}", wrong=[0])
    assert ran.code == 1 and "none could fall" in only(check(ran)["reasons"])


def test_private_data_in_a_named_example_is_masked(run, workspace):
    workspace.store.add_dataset("cards", [{"inputs": {"n": 1, "card": CARD}, "outputs": {"answer": "x"}}])
    ran = run("--evaluator right.py --min right=1", dataset="cards")
    assert ran.code == 1 and "card" in only(check(ran)["worse"])["inputs"] and CARD not in ran.text


def test_attached_scores_are_gated_and_a_local_edit_has_its_own_key(run, cli, workspace):
    baseline = run("--evaluator errs.py", wrong=[0]).json["experiment"]
    attach(cli, "errs.py")
    ran = run(f"--baseline {baseline}", wrong=range(8))
    assert (ran.code, named(ran), only(ran.json["scores"])["hosted"]) == (1, [1, 2, 3, 4, 5, 6, 7], True)
    write("errs.py", EVALUATORS["errs"].replace("==", "!="))
    ran = run("--evaluator errs.py --min errs=0.25 --min errs-local=0.25", wrong=[0, 1, 2])
    assert {each["name"]: each["mean"] for each in ran.json["scores"]} == {"errs": 0.25, "errs-local": 0.75}
    assert [each["key"] for each in ran.json["gate"]["checks"] if each["reasons"]] == ["errs-local"]
    assert sum(row["key"] == "errs-local" for row in workspace.store.feedback) == 12


def hold_back_scores(workspace, looks):
    """One run's score is missing from so many of the next listings."""
    left = [looks]

    def intercept(request, serve):
        response = serve()
        if request.method == "GET" and request.path.endswith("/feedback") and left[0]:
            left[0] -= 1
            return Response(200, response.body[1:])
        return response

    workspace.intercept = intercept


def test_late_scores_are_awaited_and_absent_ones_are_no_pass(run, cli, workspace):
    run("", wrong=[0])
    attach(cli)
    hold_back_scores(workspace, 3)
    ran = run("--min right=1")
    assert (ran.code, check(ran)["examples"]) == (0, 12)
    hold_back_scores(workspace, 10**6)
    ran = run("--min right=0.5 --wait 0")
    assert (ran.code, ran.json["gate"]["missing"]) == (3, {"right": 1}) and "never came" in ran.text
    ungated = run("--wait 0")
    assert ungated.code == 0 and "has not scored 1 example for right" in ungated.text


def test_another_tools_evaluator_is_read_under_the_key_that_it_returns(run, workspace):
    code = f"def perform_eval(run, example):\n    return {{'sound': 1 / (not {IS_WRONG})}}\n"
    dataset = only(workspace.store.datasets)["id"]
    rule = {"display_name": "My rule", "dataset_id": dataset, "sampling_rate": 1, "code_evaluators": [{"code": code}]}
    made = Api(workspace.settings(Path.cwd())).send("POST", "/api/v1/runs/rules", rule)
    ran = run("--min sound=0.9", wrong=[4, 5])
    assert (ran.code, named(ran), check(ran)["faults"]) == (1, [4, 5], 2)
    workspace.store.rules[made["id"]]["sampling_rate"] = 0.5
    assert "only a sample" in run("--min sound=0.9").text and writes(workspace) == []


def test_a_catalogue_name_is_fitted_to_the_agent(run, model):
    ran = run("--evaluator matches-reference --evaluator correct --min matches-reference=1", wrong=[0, 6])
    assert (ran.code, named(ran)) == (1, [0, 6])
    assert [each["scored"] for each in ran.json["scores"]] == [12, 12]
    assert any("wrong" in str(body) and "It is 6" in str(body) for body in model.requests)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("corect", "neither a file nor"),
        ("trajectory-exact", "neither the examples nor"),
        ("not-cut-off", "could never fail"),
        (next(name for name, entry in BY_NAME.items() if entry.unit.name == "thread"), "one run for each example"),
    ],
)
def test_a_catalogue_name_that_cannot_work_is_refused(run, workspace, model, name, cause):
    ran = run(f"--evaluator {name}")
    assert (ran.code, writes(workspace)) == (2, []) and cause in ran.text


def test_a_ready_made_thread_judge_is_refused_for_its_unit_whatever_the_output_lacks():
    name = next(name for name, entry in BY_NAME.items() if entry.unit.name == "thread")
    with pytest.raises(BadInput, match="one run for each example"):
        fitted_to(name, [{"id": "1", "inputs": {}, "outputs": {}, "metadata": {}}], {})


def test_javascript_that_cannot_run_is_refused_by_name(run, workspace):
    write("bot.ts", "export const run = () => 1;")
    for agent in ("bot.ts:run", "bot:run", "src/other.mjs"):
        ran = run("", agent=agent)
        assert (ran.code, writes(workspace)) == (2, []) and "JavaScript or TypeScript agent" in ran.text
    judge = "async function graded(run, example) {\n  return { score: await new OpenAI().ask(run.outputs) };\n}\n"
    for loading in ('import OpenAI from "openai";', 'const OpenAI = require("openai");'):
        ran = run(f"--evaluator {write('graded.js', loading + judge)}")
        assert (ran.code, writes(workspace)) == (2, []) and "graded.js is JavaScript that needs a package" in ran.text
        assert "openai" in ran.text


def test_an_ide_gets_the_same_gate_and_nobody_approves_a_hopeless_one(run, workspace, model):
    baseline = run("--evaluator matches-reference").json["experiment"]
    write("plan.json", '{"wrong": [1, 2, 3, 4, 5, 6], "crash": []}')
    asked = {"agent": "planned:run", "dataset": "sums", "evaluators": ["matches-reference", "correct"]}
    gated, seen = asked | {"baseline": baseline, "minimums": {"correct": 0.5}}, []

    async def assist():
        async with in_this_process(willing(seen)) as client:
            assert "The keys are" in await refused(client, "experiment", **asked, minimums={"absent": 1})
            assert seen == []
            result = await call(client, "experiment", **gated)
        async with in_this_process(None) as client:
            return result, await call(client, "experiment", **gated)

    result, unasked = asyncio.run(assist())
    assert result["gate"] == "failed" and "got worse on matches-reference" in result["text"]
    assert "14 calls" in " ".join(seen[0].split())
    assert f"--min=correct=0.5 --baseline={baseline}" in unasked["next"]


JUDGE = ON_TOPIC.replace("input.question", "input.n")


@pytest.mark.parametrize(
    ("file", "text", "options", "cause"),
    [
        ("empty.py", "LIMIT = 3\n", "", "has no evaluator"),
        ("twin.py", RIGHT, "--evaluator right.py", "the same name, right"),
        ("goal.yaml", GOAL, "", "scores one run for each example"),
        ("lost.yaml", JUDGE.replace("output.answer", "answer"), "", "lost.yaml"),
        ("sort.yaml", JUDGE.replace("bool", "category\ncategories: [a, b]"), "--min on-topic=1", "marked as bad"),
        ("right.py", RIGHT, "--trajectory exact", "No example lists the tools"),
    ],
    ids=lambda value: value[:12],
)
def test_an_evaluator_that_cannot_score_is_refused_before_any_call(run, workspace, model, file, text, options, cause):
    ran = run(f"--evaluator {write(file, text)} {options}")
    assert (ran.code, writes(workspace), model.requests) == (2, [], []) and cause in ran.text


def test_an_experiment_needs_examples_an_agent_and_what_its_evaluators_use(run, workspace):
    workspace.store.add_dataset("none", [])
    workspace.store.add_dataset("unanswered", [{"inputs": {"n": 1}, "outputs": {}}])
    limited = next(name for name, entry in BY_NAME.items() if getattr(entry, "limit", None))
    assert "has no examples" in run("", dataset="none").text
    assert "not a function or a graph" in run("", agent="planned:json").text
    assert "needs a model" in run(f"--evaluator {write('judge.yaml', JUDGE)}").text
    assert "takes its limit from" in run(f"--evaluator {limited}", dataset="unanswered").text
    request = ExperimentRequest(agent="a b; c", dataset="sums", files=[], matches=[], prefix=None, concurrency=1)
    with pytest.raises(BadInput, match="is not MODULE:OBJECT"):
        outline_of(Settings.load(), request)


def test_a_crash_in_the_sandbox_counts_against_the_gate(run):
    write("thrown.js", "function thrown(run) { if (run.outputs.answer == 'wrong') throw 1; return {score: true}; }")
    ran = run("--evaluator thrown.js --min thrown=1", wrong=[4])
    assert (ran.code, check(ran)["faults"]) == (1, 1)


def test_a_baseline_with_nothing_left_to_compare_is_refused(run, workspace):
    options = f"--evaluator right.py --baseline {run('--evaluator right.py').json['experiment']}"
    for example in workspace.store.examples.values():
        example["modified_at"] = "2099-01-01T00:00:00Z"
    assert "Every example has been edited" in run(options).text
    workspace.store.runs.clear()
    assert "has no finished run" in run(options).text


def test_a_comparison_fails_on_too_few_pairs_and_on_a_crash_with_no_worst_score(run, workspace):
    workspace.store.add_dataset("five", EXAMPLES[:5])
    for key, change, reason in [("shy", {"wrong": [3, 4]}, "Only 3 examples"), ("size", {"crash": [4]}, "no worst")]:
        baseline = run(f"--evaluator {key}.py", dataset="five").json["experiment"]
        ran = run(f"--evaluator {key}.py --baseline {baseline}", dataset="five", **change)
        assert ran.code == 1 and reason in check(ran)["reasons"][0]
