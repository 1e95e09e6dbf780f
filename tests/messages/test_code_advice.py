"""A code evaluator's verdict, and advice that can work."""

import re

import pytest
import yaml
from support import NOT_EMPTY, export, only, shop_runs, write

from evalsmith.backtest.code.checks import check_code
from evalsmith.errors import BadInput
from evalsmith.evaluators.adapt import adapt
from evalsmith.traces.run import normalise

RUNS = [run for run in shop_runs(6) if run["outputs"]["answer"]]
HEAD = 'def perform_eval(run, example=None):\n    out = run.get("outputs") or {}\n    text = out.get("answer") or ""\n'


def body(*lines):
    return HEAD + "".join(f"    {line}\n" for line in lines)


def js(code):
    return f'function performEval(run) {{\nconst text = run.outputs?.answer ?? "";\n{code}\n}}'


def checked(source, runs=RUNS, **options):
    evaluator, _ = adapt(source, ".js" if "function" in source else ".py", default_name="check")
    return check_code(evaluator, map(normalise, runs), **options)


@pytest.fixture
def backtest(cli):
    return lambda source: cli("backtest", write("mine.py", source), "--traces", export(RUNS), "--json")


VOUCHER = body('if "voucher" not in text:', "    return None", 'return "expires" in text')


def test_a_check_that_never_applied_is_untested_until_cases_settle_it(backtest):
    ran = backtest(VOUCHER)
    assert (ran.code, ran.json["verdict"]) == (0, "untested") and "never applied" in ran.json["reason"]
    answers = {"pass": "Your voucher expires in May.", "fail": "Here is a voucher."}
    cases = [
        {"expect": expect, "inputs": {"question": f"Parcel {n}?"}, "outputs": {"answer": answer}}
        for expect, answer in answers.items()
        for n in range(3)
    ]
    write("mine.cases.yaml", yaml.safe_dump(cases))
    assert backtest(VOUCHER).json["verdict"] == "passed"


@pytest.mark.parametrize(
    "source",
    [
        body('if not out.get("voucher"):', "    return None", 'return out["voucher"] < 50'),
        'def check(outputs):\n    if "voucher" in outputs:\n        return outputs["voucher"] < 50',
        body('if "voucher" not in text:', "    return None", 'return bool(example) or "expires" in text'),
        js('return /vou[c]her/.test(text) ? text.includes("expires") : null'),
        js("return (text.size ?? text.length) > 29"),
    ],
)
def test_a_real_check_is_not_broken(source):
    assert checked(source).problems == []


def test_cases_show_that_a_check_reads_a_rare_field():
    source = body('return out.get("voucher", 0) < 50')

    def cases(**usual):
        return [normalise({"id": f"case-{n}", "outputs": {"voucher": n, **usual}}) for n in (5, 500)]

    assert checked(source, cases=cases(answer="Sorry")).problems == []
    assert checked(source, cases=cases()).problems and checked(source).problems


EITHER = [
    'out = run.outputs if hasattr(run, "outputs") else run.get("outputs") or {}',
    'out = (run["outputs"] or {}) if isinstance(run, dict) else run.outputs',
    'try:\n        out = run.outputs\n    except AttributeError:\n        out = run.get("outputs") or {}',
]


@pytest.mark.parametrize("read", EITHER)
def test_code_for_either_style_runs_as_on_a_dict(read):
    source = f'def filled(run):\n    {read}\n    return bool(out.get("answer"))'
    report = checked(source, [RUNS[0], RUNS[1] | {"outputs": None}])
    assert (report.problems, [result.score for result in report.results]) == ([], [True, False])


@pytest.mark.parametrize("read", EITHER)
def test_code_for_either_style_that_allowed_for_none_keeps_its_uploaded_text(read):
    source = f'def filled(run):\n    {read}\n    return bool(out and out.get("answer"))'
    assert "filled(_Record(run))" in adapt(source, ".py", default_name="check")[0].source


ADVICE = [
    (body("return bool(text)") * 2, 5, "perform_eval is defined twice, on lines 1 and 5"),
    ("def ok(run): return bool(run['outputs'])\ndef ok(run): return not run['error']", 2, "ok is defined twice"),
    (js("return !!text") + "\n" + js("return !text"), 5, "performEval is defined twice"),
    (body("return None"), 1, "no score"),
    (js("return { score: null, comment: text }"), 1, "no score"),
    ("def like(run, example):\n    return example.outputs == run.outputs", 2, "--dataset"),
    ("def like(outputs, reference_outputs): return outputs == reference_outputs", 1, "like requires reference_outputs"),
    ("def perform_eval(run, gold): return run == gold", 1, "perform_eval requires gold.*--dataset"),
    ("def like(outputs, reference_outputs=None): return not reference_outputs", 1, "--dataset"),
    (body('return bool(text) and text == (example or {}).get("outputs", {}).get("answer")'), 1, "--dataset"),
    (body('if not text.strip(".") or not example:', "    return None", "return text in str(example)"), 1, "--dataset"),
    ("function like(run, example) {\nreturn example.outputs == run.outputs }", 2, "--dataset"),
    ("def calm(run):\n    steps = run.child_runs\n    return len(steps) < 4", 3, "Child runs are not passed"),
    ("def calm(run):\n    return len(run.child_runs or []) < 4", 2, "Child runs are not passed"),
    (js("return run.child_runs.length < 4"), 3, "Child runs are not passed"),
    ("def quick(run):\n    return bool(run.inputs) and run['end_time'] > ''", 2, "Timestamps are not known"),
    (body('if not run.get("end_time"):', "    return None", "return bool(text)"), 4, "Timestamps are not known"),
    (body('return out["end_time"] > ""'), 4, "Fields can be absent"),
    ("import pandas\n" + body("return bool(text)"), 1, "LangSmith has this package"),
    ("import httpx\n" + body("return bool(text)"), 1, "not in the standard library"),
    (js("return text.lenght > 0"), 3, r"Did you mean \.length"),
    (js('return text.split(" ").size < 90'), 3, r"Did you mean \.length"),
    ("def perform_eval(run): return 1 / len(run['tags'])", 1, "in `def perform_eval"),
    ("async def slow(run): return await run", 1, "slow is async"),
]


@pytest.mark.parametrize(("source", "line", "advice"), ADVICE)
def test_the_real_cause_is_given_in_the_users_names_and_lines(source, line, advice):
    problem = checked(source).problems[0]
    assert re.search(advice, str(problem)) and problem.line == line
    assert not re.search("_evaluate|_Record|_fields", str(problem))


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (".py", "def make(limit):\n    def short(run): return len(run) < limit\n    return short"),
        (".py", "class Checks:\n    def short(self, run): return len(run) < 9"),
        (".js", "function make() {\nfunction short(run) { return !run }\nreturn short }"),
    ],
)
def test_a_nested_evaluator_is_to_be_moved(suffix, source):
    with pytest.raises(BadInput, match=r"short, on line 2, .* top level"):
        adapt(source, suffix, default_name="check")


SEVERAL = [
    body('return {"filled": bool(text), "long": len(text) > 9}'),
    body('return {"results": [{"key": "filled", "score": bool(text)}, {"key": "long", "score": len(text) > 9}]}'),
    body('return {"results": [{"key": key, "score": key in text} for key in ("filled", "long")]}'),
    body('return {key: key in text for key in ("filled", "long")}'),
    js('return { results: [{ key: "filled", score: !!text }, { key: "long", score: 1 }] }'),
]


@pytest.mark.parametrize("source", SEVERAL)
def test_several_metrics_are_named_and_are_no_crash(source):
    report = checked(source)
    assert (only(report.problems).message, report.results) == ("It returns several metrics: filled, long.", [])


@pytest.mark.parametrize("source", SEVERAL[:4])
def test_audit_does_not_call_several_metrics_a_fault(workspace, cli, source):
    cli("upload", write("mine.py", NOT_EMPTY), "--project", "shop", "--sampling-rate", "1", "--yes")
    only(list(workspace.store.evaluators.values()))["code_evaluator"]["code"] = source
    ran = cli("audit", "--json")
    assert ran.code == 0 and "several metrics: filled, long" in ran.out
