import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evalsmith.backtest.code.checks import check_code
from evalsmith.backtest.sandbox import score_runs
from evalsmith.errors import BadInput
from evalsmith.evaluators.adapt import adapt, function_names
from evalsmith.evaluators.spec import MAX_NAME_LENGTH, RESERVED_NAMES

RUNS = [
    {"id": answer or "blank", "name": "bot", "run_type": "chain", "inputs": {"question": "Hi?"}, "error": None}
    | {"outputs": {"answer": answer}}
    for answer in ("Hello", "")
]
IN_FORM = """# Checks for an answer.\r
def perform_eval(run, example=None):\r
    answer = (run.get('outputs') or {}).get('answer')  # é\r
    return {'key': 'answer', 'score': bool(answer), 'comment': ''}"""
IN_FORM_JS = "function performEval(run) {\n  return { key: 'answer', score: !!run.outputs?.answer, comment: '' }\n}"
OK = 'bool((run.get("outputs") or {}).get("answer"))'

FILES = [
    (".py", "answer", IN_FORM),
    (".py", "stem", f"def perform_eval(run): return {OK}"),
    (".py", "stem", f"def perform_eval(run): return {{'score': {OK}, 'reasoning': 'why'}}"),
    (".py", "filled", f"def perform_eval(run): return {{'filled': {OK}}}"),
    (".py", "filled", f"def filled(run, example): return {{'score': {OK}, 'comment': 'why'}}"),
    (".py", "filled", f"def filled(trace, limit=3): run = trace; return {OK}"),
    (".py", "stem", f"def score(run): return {OK}"),
    (".py", "filled", f"async def filled(run): return {OK}"),
    (
        ".py",
        "answer",
        "K = 'answer'\ndef perform_eval(run): return {'key': K, 'score': bool((run['outputs'] or {}).get(K))}",
    ),
    (".py", "own", f"def out(key, s): return dict(key=key, score=s)\ndef perform_eval(run): return out('own', {OK})"),
    (".py", "own", f"def perform_eval(run):\n    r = {{'key': 'own'}}\n    r['score'] = {OK}\n    return r"),
    (".py", "filled", "def filled(outputs, inputs): return bool(outputs.get('answer'))"),
    (".py", "filled", "def filled(*, outputs, reference_outputs=None): return bool(outputs.get('answer'))"),
    (".py", "filled", "def filled(run, example=None): return bool((run.outputs or {}).get('answer'))"),
    (
        ".py",
        "own",
        """from langsmith.evaluation import EvaluationResult, run_evaluator
from langsmith.schemas import Example, Run
import json, numpy

@run_evaluator
def filled(run: Run, example: Example | None = None) -> EvaluationResult:
    outputs = run.outputs if hasattr(run, "outputs") else run.get("outputs")
    return EvaluationResult(key="own", score=json.dumps((outputs or {}).get("answer")) == '"Hello"')
""",
    ),
    (".js", "answer", IN_FORM_JS),
    (".js", "stem", "function perform_eval(run) { return { score: !!run.outputs?.answer } }"),
    (".js", "stem", "export default (run) => !!run.outputs?.answer;"),
    (
        ".js",
        "filled",
        "const performEval = (run) => ({ filled: !!run.outputs?.answer });\nmodule.exports = { performEval };",
    ),
    (
        ".js",
        "own",
        "const key = 'own';\nconst performEval = (run) => ({ key, score: !!run.outputs?.answer })",
    ),
    (".js", "filled", "export async function filled({ outputs, referenceOutputs }) { return !!outputs.answer }"),
    (
        ".ts",
        "filled",
        """import type { Run } from "langsmith";
import { Client } from "langsmith";
interface Verdict {
  score: boolean;
}
export type Text = string;
enum Unused { A }
const LIMITS = { least: 1 } as const;
class Box<T> { private readonly it?: T; constructor(it: T) { this.it = it } get(): T { return this.it! } }
const isText = (value: unknown): value is Text => typeof value === "string";
export function filled(run: Run, example?: unknown): Verdict {
  const answer = new Box<Text>(run.outputs?.answer as Text).get();
  return { score: isText(answer) && answer.length >= LIMITS.least } satisfies Verdict;
}
""",
    ),
]


def adapted(source, suffix=".py", **options):
    return adapt(source, suffix, default_name="stem", **options)[0]


@pytest.mark.parametrize(("suffix", "name", "source"), FILES)
def test_every_shape_becomes_one_metric_under_the_evaluators_name(suffix, name, source):
    evaluator = adapted(source, suffix, prefix="acme-")
    report = check_code(evaluator, RUNS)
    assert evaluator.name == f"acme-{name}"
    assert report.problems == []
    assert [(result.key, result.score) for result in report.results] == [
        (evaluator.name, True),
        (evaluator.name, False),
    ]


@pytest.mark.parametrize(("suffix", "name", "source"), FILES)
def test_a_saved_evaluator_loads_unchanged(suffix, name, source):
    evaluator = adapted(source, suffix, prefix="acme-")
    assert adapt(evaluator.source, suffix.replace("ts", "js"), default_name="other", prefix="acme-") == (evaluator, [])


@pytest.mark.parametrize(("suffix", "source"), [(".py", IN_FORM), (".js", IN_FORM_JS)])
def test_a_file_in_form_is_untouched_and_a_rename_changes_only_its_key(suffix, source):
    assert adapted(source, suffix).source == source
    assert adapted(source, suffix, name="new").source == source.replace(": 'answer'", ': "new"')


WRAPPED = """def check(outputs): return 1


def perform_eval(run, example=None):
    \"""What LangSmith calls. Added by evalsmith.\"""
    result = check(run.get("outputs") or {})
    if not isinstance(result, dict):
        result = {"score": result}
    metrics = [name for name in result if name not in ("key", "comment", "reasoning", "metadata")]
    if len(metrics) > 1:
        raise ValueError(f"an evaluator returns one metric, not several: {metrics}")
    comment = result.get("comment") or result.get("reasoning") or ""
    return {"key": "check", "score": result[metrics[0]] if metrics else None, "comment": comment}
"""
WRAPPED_JS = """const check = (run) => 1;

// What LangSmith calls. Added by evalsmith.
function performEval(run, example) {
  const result = check(run, example);
  const entries = typeof result === "object" && result !== null ? result : { score: result };
  const metrics = Object.keys(entries).filter((name) => !["key", "comment", "reasoning", "metadata"].includes(name));
  if (metrics.length > 1) throw new Error(`an evaluator returns one metric, not several: ${metrics}`);
  return { key: "check", score: entries[metrics[0]] ?? null, comment: entries.comment ?? entries.reasoning ?? "" };
}
"""


@pytest.mark.parametrize(("suffix", "uploaded"), [(".py", WRAPPED), (".js", WRAPPED_JS)], ids=["py", "js"])
def test_the_wrapper_is_the_text_that_live_evaluators_hold(suffix, uploaded):
    # Rewording it would make `apply` see a change in every wrapped evaluator.
    assert adapted(uploaded.splitlines()[0], suffix).source == uploaded


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), st.sampled_from([IN_FORM, FILES[1][2]]))
def test_names_stay_text(name, source):
    assume(name not in RESERVED_NAMES and len(name) <= MAX_NAME_LENGTH)
    names = {}
    exec(adapted(source, name=name).source, names)
    assert names["perform_eval"](RUNS[0])["key"] == name


@pytest.mark.parametrize("source", [IN_FORM_JS, "const check = (run) => true"])
def test_names_stay_text_in_javascript(source):
    name = "a\"b'\\`${x}`{é}"
    evaluator = adapted(source, ".js", name=name)
    assert score_runs(evaluator, RUNS)[0].key == name
    assert adapted(evaluator.source, ".js") == evaluator


def test_a_metric_named_by_its_entry_gets_a_warning():
    _, warnings = adapt(f"def check(run): return {{'filled': {OK}}}", ".py", default_name="stem")
    assert [warning.kind for warning in warnings] == ["return_shape"]


TWO = """import requests

def fetch(run):
    return requests.get(run["id"])

def text(run):
    return run["outputs"]["answer"]

def short(run):
    return len(text(run)) < 9
"""
TWO_JS = """import axios from "axios";

// Calls out.
export const fetched = (run) => axios.get(run.id);

function text(run) {
  return run.outputs.answer;
}
export function short(run) { return text(run).length < 9 }
"""


@pytest.mark.parametrize(("suffix", "source"), [(".py", TWO), (".js", TWO_JS)])
def test_a_chosen_function_leaves_the_rest_behind_and_keeps_its_line_numbers(suffix, source):
    evaluator = adapted(source, suffix, function="short")
    assert not any(word in evaluator.source for word in ("import", "fetch", "Calls out"))
    assert check_code(evaluator, RUNS).problems[0].line == 7


@pytest.mark.parametrize(
    ("suffix", "filler", "source"), [(".py", "def _f(): pass\n", TWO), (".js", "function f() {}\n", TWO_JS)]
)
def test_a_long_file_is_not_left_mostly_blank(suffix, filler, source):
    assert adapted(filler * 50 + source, suffix, function="short").source.startswith(("def text", "function text"))


def test_helpers_are_not_candidates():
    assert function_names(TWO) == ["fetch", "short"]


def test_a_reference_is_passed_on_a_dataset_and_refused_on_a_project():
    source = "def exact(outputs, reference_outputs): return outputs.get('answer') == reference_outputs['answer']"
    runs = [run | {"reference_outputs": {"answer": "Hello"}} for run in RUNS]
    assert [result.score for result in score_runs(adapted(source, for_dataset=True), runs)] == [True, False]
    assert [problem.kind for problem in check_code(adapted(source), []).problems] == ["signature"]


def test_a_dataset_can_take_an_evaluator_of_the_run_alone():
    evaluator = adapted(IN_FORM.replace(", example=None", ""), for_dataset=True)
    assert check_code(evaluator, [], for_dataset=True).problems == []


@pytest.mark.parametrize(
    ("suffix", "source", "kind"),
    [
        (".py", f"def perform_eval(run, example): return {OK}", "signature"),
        (".py", "async def check(run): return await run", "signature"),
        (".py", "def perform_eval(run): return bool(run.outputs)", "crash"),
        (".py", f"def check(run): return {{'a': {OK}, 'b': 1}}", "bad_result"),
        (".py", f"def check(run): return {{'score': {OK}, 'b': 1}}", "crash"),
        (".py", "def check(run): return {'key': run['id'], 'score': bool(run['outputs'])}", "bad_result"),
        (".py", "def check(run): return len(run.child_runs or []) < 3", "no_data"),
        (".py", "def check(inputs, outputs): return not outputs.get('reply')", "no_data"),
        (".py", "def check(inputs, outputs): return True", "no_data"),
        (".js", "function check(run) { return { a: !!run.outputs, b: 1 } }", "bad_result"),
        (".js", "function check(run) { return run.outputs ? NaN : 0 }", "bad_result"),
        (".js", "function check(run) { return { key: run.id, score: !!run.outputs } }", "bad_result"),
        (".ts", "import { z } from 'zod';\nfunction check(run: any) { return !!z }", "import"),
    ],
)
def test_faults_survive_adapting(suffix, source, kind):
    assert [problem.kind for problem in check_code(adapted(source, suffix), RUNS).problems] == [kind]


@pytest.mark.parametrize(
    ("suffix", "source", "function", "cause"),
    [
        (".py", "x = 1\ndef check(run:\n", None, "line 2"),
        (".py", "x = 1\0", None, "null bytes"),
        (".py", "", None, "no evaluator"),
        (".py", TWO, None, "fetch, short"),
        (".py", TWO, "long", "no function named long"),
        (".py", "#" * 600_000, None, "at most"),
        (".js", "\nfunction check(run) { return ) }", None, "line 2"),
        (".js", TWO_JS, None, "fetched, short"),
        (".ts", "enum E { A }\nfunction check(run) { return E.A }", None, "Line 1 .* enum"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_with_the_cause(suffix, source, function, cause):
    with pytest.raises(BadInput, match=cause):
        adapted(source, suffix, function=function)


def test_javascript_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setattr("evalsmith.evaluators.adapt.javascript.syntax.find_spec", lambda name: None)
    with pytest.raises(BadInput, match=r"evalsmith\[js\]"):
        adapted(IN_FORM_JS, ".js")
