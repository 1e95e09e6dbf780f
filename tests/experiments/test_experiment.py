import pytest
from support import only, write, writes

from evalsmith.practice import sample_app

GRAPH = "evalsmith.practice.sample_app:graph"
SAME = """def same(run, example):
    outputs = (run.outputs if hasattr(run, "outputs") else run.get("outputs")) or {}
    expected = example.outputs if hasattr(example, "outputs") else example["outputs"]
    return {"score": outputs.get("answer") == expected["answer"], "comment": "compared"}
"""
AGENTS = """import asyncio
from langchain_core.tools import tool
from langsmith import traceable

@tool
def add(n: int) -> int:
    "Adds one."
    return n + 1

def plain(inputs):
    print("thinking")
    return str(add.invoke({"n": inputs["n"]}))

async def awaited(n):
    await asyncio.sleep(0)
    return {"reply": str(await add.ainvoke({"n": n}))}

def traced(n):
    return {"answer": str(traceable(lambda: n + 1, name="add", run_type="tool")())}

def listed(n):
    return {"answer": str(n + 1), "tool_calls": [{"name": "add"}]}

def fragile(n):
    return {"answer": str(n + 1 + 0 // n), "trajectory": []}
"""


@pytest.fixture
def sums(workspace):
    write("agents.py", AGENTS)
    write("same.py", SAME)
    examples = [{"inputs": {"n": n}, "outputs": {"answer": str(n + 1), "trajectory": ["add"]}} for n in range(4)]
    return workspace.store.add_dataset("sums", examples)


def means(ran):
    return {each["name"]: each["mean"] for each in ran.json["scores"]}


def experiment_runs(store):
    return [run for run in store.runs.values() if run.get("reference_example_id") and not run["parent_run_id"]]


def test_nested_tool_calls_are_recorded_in_order_and_uploaded_scores_equal_local_ones(workspace, cli):
    sample_app.fill(workspace)
    command = ["experiment", GRAPH, "--dataset", sample_app.DATASET, "--evaluator", write("same.py", SAME), "--json"]
    local = cli(*command, "--trajectory", "exact", "--trajectory", "in-order", "--prefix", "local")
    assert means(local) == {"same": 5 / 7, "trajectory-exact": 6 / 7, "trajectory-in-order": 1}
    assert local.json["experiment"].startswith("local") and "selectedSessions" in local.json["url"]
    assert ["lookup_order", "issue_refund"] in [
        run["outputs"]["trajectory"] for run in experiment_runs(workspace.store)
    ]

    def scores():
        workspace.store.score_new_runs()
        rows = [row for row in workspace.store.feedback if row["key"] == "same"]
        workspace.store.feedback.clear()
        return sorted((workspace.store.runs[row["run_id"]]["reference_example_id"], row["score"]) for row in rows)

    local_scores = scores()
    assert cli("upload", "same.py", "--dataset", sample_app.DATASET, "--yes").code == 0
    hosted = cli(*command)
    assert (hosted.json["attached"], means(hosted), scores()) == (["same"], {"same": 5 / 7}, local_scores)
    assert "being the same as attached: same" in hosted.text


@pytest.mark.parametrize("name", ["plain", "awaited", "traced", "listed"])
def test_any_kind_of_agent_is_shaped_to_the_dataset(sums, cli, name):
    ran = cli(
        "experiment", f"agents:{name}", "--dataset", "sums", "--evaluator", "same.py", "--trajectory", "exact", "--json"
    )
    assert means(ran) == {"same": 1, "trajectory-exact": 1}
    assert any("trajectory" in mismatch for mismatch in ran.json["mismatches"])


def test_one_failed_example_does_not_end_it(sums, workspace, cli):
    ran = cli("experiment", "agents:fragile", "--dataset", "sums", "--evaluator", "same.py", "--json")
    assert (ran.code, means(ran), len(experiment_runs(workspace.store))) == (0, {"same": 0.75}, 4)
    assert "ZeroDivisionError" in only(ran.json["failures"]) and "Traceback" not in ran.err


def test_a_judge_and_an_evaluator_that_imports_a_package(sums, model, cli):
    judge = write("judge.yaml", "rubric: Right.\nvariables:\n  reply: output.answer\n  truth: referenceOutput.answer")
    loaded = write(
        "loaded.py",
        "import yaml\nasync def loads(outputs):\n    return {'loads': yaml.safe_load(outputs['answer'] or '0')}",
    )
    ran = cli("experiment", "agents:listed", "--dataset", "sums", "--evaluator", judge, "--evaluator", loaded, "--json")
    assert means(ran) == {"judge": 0, "loads": 2.5}


@pytest.mark.parametrize(
    ("agent", "dataset", "cause"),
    [
        ("agents", "sums", "MODULE:OBJECT"),
        ("agents:absent", "sums", "absent"),
        ("exploding:run", "sums", "exploding.py, line 2"),
        ("agents:plain", "unknown", "no dataset"),
        ("agents:add", "other", "failed on each"),
    ],
)
def test_bad_input_starts_no_experiment(sums, workspace, cli, agent, dataset, cause):
    write("exploding.py", "x = 1\nimport absent_package")
    workspace.store.add_dataset("other", [{"inputs": {"m": 1}}])
    ran = cli("experiment", agent, "--dataset", dataset)
    assert (ran.code, writes(workspace)) == (2, [])
    assert cause in ran.err


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_an_agent_that_exits_on_one_example_fails_only_that_one(sums, cli, keyword):
    module = keyword.replace(" ", "_") + "_quitter"
    write(f"{module}.py", f"import sys\n{keyword} run(n):\n    return sys.exit(4) if n == 2 else str(n + 1)\n")
    ran = cli("experiment", f"{module}:run", "--dataset", "sums", "--json")
    assert (ran.code, ran.json["examples"]) == (0, 4) and "sys.exit(4)" in only(ran.json["failures"])
