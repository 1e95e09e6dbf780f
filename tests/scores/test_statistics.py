"""Code gets tokens, cost and earlier feedback only if it seeks them on the run, since then its rule asks for them."""

import pytest
import yaml
from support import export, shop_runs, write

from evalsmith import api
from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.adapt import adapt
from evalsmith.evaluators.spec import CodeEvaluator

RUNS = [
    run | {"total_tokens": 1000 * n, "feedback_stats": {"thumbs": {"avg": n}}} for n, run in enumerate(shop_runs(8))
]
CHEAP = 'def perform_eval(run):\n    return {"key": "cheap", "score": (run.get("total_tokens") or 0) < 6000}\n'
AT = "def at(value, *steps):\n    for step in steps:\n        value = value[step]\n    return value\n"


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        (CHEAP, True),
        ("def check(run):\n    return run.total_cost < 1", True),
        ("def check(trace):\n    t = dict(trace or {})\n    return t['feedback_stats']['a']", True),
        ("def _used(r):\n    return r['prompt_tokens']\ndef check(run):\n    return _used(run)", True),
        ("def check(run):\n    return sum(run[k] for k in ('prompt_tokens', 'completion_tokens'))", True),
        ("def check(run):\n    return sum(run[f'{k}_tokens'] for k in ('prompt', 'completion'))", True),
        (AT + "def check(run):\n    return at(run, 'total_tokens')", True),
        (AT + "def check(run):\n    return at(run, 'outputs', 'total_tokens')", False),
        ("def check(run):\n    '''No total_tokens.'''\n    return run['error']  # run['total_tokens']", False),
        ("def check(run):\n    return run['outputs']['usage']['total_tokens']", False),
        ("def check(run):\n    usage = run.get('outputs') or {}\n    return usage.get('total_tokens')", False),
        ("def check(outputs):\n    return outputs['total_cost']", False),
        ("def check(run):\n    total_cost = len(run['inputs'])\n    return {'total_cost': total_cost}", False),
    ],
)
def test_python_needs_statistics_only_if_it_seeks_them_on_the_run(source, needed):
    assert adapt(source, ".py", default_name="a")[0].needs_statistics == needed


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        ("function performEval(run) { return run?.total_tokens ?? 0; }", True),
        ("const check = r => r['total_cost'];", True),
        ("function performEval({ total_tokens = 0 }) { return total_tokens; }", True),
        ("function performEval(run) { const { feedback_stats: s } = run ?? {}; return s.a.avg; }", True),
        ("function check({ run }) { return run.total_cost; }", True),
        ("function performEval(run) { return ['prompt_tokens'].map((k) => run[k])[0]; }", True),
        ("function performEval(run) { /* run.total_tokens */ return run.outputs.usage.total_tokens; }", False),
        ("function performEval({ outputs }) { const { total_cost } = outputs; return total_cost; }", False),
        ("function performEval(run) { return { key: 'total_cost', score: run.outputs['total_cost'] }; }", False),
    ],
)
def test_javascript_needs_statistics_only_if_it_seeks_them_on_the_run(source, needed):
    assert adapt(source, ".js", default_name="a")[0].needs_statistics == needed


def test_the_sandbox_passes_them_only_as_the_rule_would():
    lists_keys = CodeEvaluator(name="a", source="def perform_eval(run):\n    return any('token' in key for key in run)")
    assert score_runs(lists_keys, RUNS[:1])[0].score is False
    assert score_runs(lists_keys, RUNS[:1], statistics=True)[0].score is True


@pytest.mark.parametrize("read", ['run.get("total_tokens")', '1000 * run["feedback_stats"]["thumbs"]["avg"]'])
def test_a_backtest_scores_on_them_and_cases_can_hold_them(read):
    rows = [
        {
            "expect": "pass" if n < 6 else "fail",
            "statistics": {key: run[key] for key in ("total_tokens", "feedback_stats")},
        }
        for n, run in enumerate([*RUNS, RUNS[-1] | {"total_tokens": 9000}])
    ]
    write("cheap.cases.yaml", yaml.safe_dump(rows))
    report = api.backtest(write("cheap.py", CHEAP.replace('run.get("total_tokens")', read)), traces=export(RUNS))
    assert (report.verdict, report.count("fail")) == ("passed", 2)


def test_a_limit_that_every_run_keeps_is_not_taken_for_blindness():
    assert api.backtest(write("cheap.py", CHEAP), traces=export(RUNS[:5])).verdict == "untested"


def test_runs_that_record_no_tokens_do_not_all_pass():
    report = api.backtest(write("cheap.py", CHEAP), traces=export(shop_runs(5)))
    assert report.verdict == "broken" and "total_tokens, which no trace has" in report.reason


def test_a_crash_on_a_run_with_no_tokens_names_the_cause():
    source = CHEAP.replace('(run.get("total_tokens") or 0)', 'run["total_tokens"]')
    report = api.backtest(write("cheap.py", source), traces=export(shop_runs(5)))
    assert "records no total_tokens" in report.problems[0].fix
