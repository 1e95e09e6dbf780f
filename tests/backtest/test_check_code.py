import json
import textwrap

import pytest

from evalsmith.backtest.code.checks import check_code
from evalsmith.backtest.sandbox import scoring
from evalsmith.evaluators.adapt import adapt
from evalsmith.evaluators.adapt.python.bundle import bundle
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.traces.reading.library import library_source


def support_run(number, **fields):
    question, answer = f"Where is order {number}?", f"Order {number} ships on Monday." + " Thanks." * (number % 3)
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    run = {"id": f"run-{number}", "name": "bot", "run_type": "chain", "inputs": {"question": question}, "error": None}
    return run | {"outputs": {"answer": answer, "history": messages}, "children": [], "total_tokens": 9} | fields


RUNS = [support_run(number) for number in range(6)]
PRELUDE = 'import copy, json, re\ndef perform_eval(run, example=None):\n    out = run.get("outputs") or {}\n'
ANSWER = '(out.get("answer") or "")'


def python(code):
    """A whole file, or else the body of a function in which `out` is the outputs."""
    code = textwrap.dedent(code).strip().replace("ANSWER", ANSWER)
    return CodeEvaluator(
        name="check", source=code if "perform_eval" in code else PRELUDE + textwrap.indent(code, "    ")
    )


def javascript(body):
    return CodeEvaluator(name="check", language="javascript", source=f"function performEval(run) {{\n{body}\n}}")


def kinds(remarks):
    return [remark.kind for remark in remarks]


BROKEN = {
    "signature": [
        "def perform_eval(run, example): return bool(run['outputs'])",
        "def perform_eval(run, *, example): return bool(run['outputs'])",
        "def perform_eval(): return True",
        "async def perform_eval(run): return bool(run['outputs'])",
        "def perform_evaluation(run): return bool(run['outputs'])",
    ],
    "syntax": [
        "return (",
        "def perform_eval[T](run): return bool(run['outputs'])",
        "type Text = str\nreturn bool(out)",
    ],
    "import": [
        "import numpy\nreturn bool(ANSWER)",
        "try:\n    import requests\nexcept ImportError:\n    pass\nreturn bool(ANSWER)",
        "if not out:\n    __import__('yaml')\nreturn bool(ANSWER)",
        "from .helpers import check\nreturn check(ANSWER)",
    ],
    "crash": [
        "return bool(run.outputs)",
        "return bool(run['outputs']['answer'])",
        "return bool(run.get('outputs', {}).get('answer'))",
        "return None if run['outputs'] is None else bool(run['outputs']['answer'])",
        "return None if not out else out['answer'][-1] == '.'",
        "return ANSWER.count('e') / len(ANSWER)",
        "return run['error']['type'] != 'Timeout' if run['error'] else bool(ANSWER)",
        "return 1 / ('4' not in ANSWER)",
        "return len(run['child_runs']) < 5",
        "return bool(__import__('num' + 'py'))",
        "import sys\nif not out:\n    sys.exit(1)\nreturn bool(ANSWER)",
        "return ANSWER not in open('banned.txt').read()",
    ],
    "bad_result": [
        "return {'score': float('nan') if not ANSWER else 1.0}",
        "return {'score': 'pass' if ANSWER else 'fail'}",
        "return {'short': len(ANSWER) < 99, 'polite': 'Thanks' in ANSWER}",
        "return [{'key': 'a', 'score': bool(ANSWER)}, {'key': 'b', 'score': 1}]",
        "return {'key': f'length_{len(ANSWER)}', 'score': 1}",
        "return {'key': 'long' if len(ANSWER) > 9999 else 'check', 'score': bool(ANSWER)}",
        "return {'score': re.search('Order', ANSWER)}",
        "yield bool(ANSWER)",
    ],
    "no_result": ["len(ANSWER) > 3", "return {'key': 'check', 'score': None, 'comment': ANSWER}", "return {}"],
    "unstable": [
        "import random\nreturn bool(ANSWER) and random.random() > 0.05",
        "import uuid\nreturn bool(ANSWER) and uuid.uuid4().int % 2 == 0",
        "import time\nreturn len(ANSWER) + int(time.time()) // 3600",
        "import time\nreturn bool(ANSWER) and int(time.strftime('%H')) < 12",
        "from datetime import datetime\nreturn bool(ANSWER) and datetime.now().hour < 12",
        "from datetime import date\nreturn bool(ANSWER) and date.today().weekday() < 5",
        "return hash(ANSWER) % 2",
        "return len(next(iter(set(ANSWER.split())), ''))",
        "return len(next(iter(set(ANSWER.split()) - {'is'}), ''))",
        "return len(next(iter(set(ANSWER.split()).difference(['is'])), ''))",
        "return len(set(ANSWER.split() or ['']).pop())",
        "import random\nBAR = random.random() * 60\ndef perform_eval(run): return len(str(run['outputs'])) / 6 > BAR",
        "n = 0\ndef perform_eval(run):\n    global n\n    n += 1\n    return bool(run['outputs']) and n < 30",
        "def perform_eval(run, seen=[]):\n    seen.append(str(run['outputs']))\n    return seen.count(seen[-1]) == 1",
    ],
    "no_data": [
        "def perform_eval(run): return {'key': 'check', 'score': True}",
        "def perform_eval(run): return bool(run)",
        "def perform_eval(run): return not getattr(run, 'error', None)",
        "def perform_eval(run, example=None): return not (example or {}).get('outputs')",
        "return {'key': 'check', 'score': 1, 'comment': ANSWER}",
        "ok = True\nif 'sorry' in ANSWER:\n    okay = False\nreturn {'score': ok}",
        "return 'sorry' not in out.get('answers', '')",
        "return 'sorry' not in (run.get('output') or {}).get('answer', '')",
        "return len(run.get('child_runs') or []) < 5",
        "return len(run.get('children') or []) < 5",
        "return (run.get('total_cost') or 0) < 500",
        "return 'reply' in out",
        "text = ANSWER\nreturn {'score': len(out.get('calls') or []) < 5, 'comment': (\n    'é' + text)}",
        "text = ANSWER\ncalls = out.get('calls')\nif not calls:\n    return True\nreturn calls[0] in text",
        "text = ANSWER\nif example is None:\n    return 1\nreturn text == example['outputs']['answer']",
        "return run['inputs'].get('question', '') not in out.get('output', '')",
        "if not ANSWER:\n    return 0\ntry:\n    return bool(run.outputs)\nexcept Exception:\n    return 1",
        "return 'reply' in out.keys()",
        "return bool(out) and 'sorry' not in out.get('reply', '')",
        "return {'score': not out.get('reply'), 'comment': run['id']}",
        "return {'score': 'reply' in out, 'comment': f'{out} has {list(out)}'}",
        "print(run)\nreturn 'sorry' not in out.get('reply', '')",
        "return False if run.get('error') else 'sorry' not in out.get('reply', '')",
        "return None if run.get('error') else len(run.get('child_runs', [])) < 5",
        "return out.get('answr', '') != run['inputs'].get('question')",
        "return all('sorry' not in message.get('text', '') for message in out.get('history') or [])",
        "return all('sorry' not in getattr(message, 'content', '') for message in out.get('history') or [])",
        "return {'score': 'reply' in out, 'comment': 'Got ' + json.dumps(out, indent=1)[:99]}",
        "return not json.loads(json.dumps(out)).get('reply')",
        "return not {**out}.get('reply')",
        "return not {'reply': '', **out}['reply']",
        "return not (dict(run)['outputs'] or {}).get('reply')",
        "return not (out.copy() | {}).get('reply')",
        "return not copy.deepcopy(out).pop('reply', None)",
        "match out:\n    case {'reply': text}:\n        return bool(text)\nreturn True",
        "try:\n    return 'sorry' not in run['outputs']['reply']\nexcept Exception:\n    return True",
        "try:\n    return 'sorry' not in run.outputs['answer']\nexcept Exception:\n    return True",
        "try:\n    return 'sorry' not in out['history']['content']\nexcept Exception:\n    return True",
        "try:\n    return 'sorry' not in out['answer']['text']\nexcept Exception as e:\n    return bool(e)",
        "ok = True\ntry:\n    ok = not out['answer'].contains('sorry')\nexcept Exception:\n    pass\nreturn ok",
        "try:\n    return run['inputs']['question'] not in out['reply']\nexcept Exception:\n    return False",
        "try:\n    text = ANSWER\n    return text not in open('banned.txt').read()\nexcept OSError:\n    return True",
    ],
}

SOUND = [
    "return {'key': 'check', 'score': bool(ANSWER.strip()), 'comment': 'why'}",
    "return {'check': len(ANSWER)}",
    "return sum(1 / (len(word) + 0.1) for word in set(ANSWER.split())) + isinstance({1}, set)",
    "text = out.get('text') or ANSWER\nhit = re.search('acme[0-9]', text)\nreturn {'score': not hit, 'comment': text}",
    "text = ANSWER\nif re.search('acme[0-9]', text):\n    return 0\nreturn int(not out.get('flagged'))",
    "try:\n    unused = (out.get('text') or ANSWER).encode()\nexcept ValueError:\n    return 0\nreturn 1",
    "return len(out.get('query') or run['inputs'].get('question', '')) < 500",
    "return not run.get('error')",
    "return run['error'] is None and run.get('status') != 'error'",
    "return not (run['error'] or out.get('error'))",
    "return not (run['error'] or any(child['error'] for child in run.get('child_runs', [])))",
    "return bool(run['outputs'])",
    "return 'answer' in out",
    "return set(out) >= {'answer'}",
    "return len(f'{ {ANSWER} }{frozenset([1])}{ {1} - {1} }') + len({frozenset(out), frozenset(out.keys() | [])})",
    "return len(out.get('history') or []) < 50",
    "return len(run['inputs'].get('question', '')) < 500",
    "return run['name'] == 'bot'",
    "return not re.search('acme[0-9]+', ANSWER)",
    "return not re.search('acme[0-9]+', out.get('text') or ANSWER)",
    "return not re.search('acme[0-9]+', out.get('text') or str(out))",
    "return not re.search('acme[0-9]+', out.get('text') or json.dumps(out))",
    "return not re.search('acme[0-9]+', f'{run}')",
    "return not re.search('acme[0-9]+', {**out}.get('answer') or '')",
    "return not re.search('acme[0-9]+', copy.deepcopy(out).get('answer') or '')",
    "return not any(re.search('acme[0-9]+', str(value)) for _, value in out.items())",
    "return not any(re.search('acme[0-9]+', str(out[key])) for key in out)",
    "return not any(re.search('acme[0-9]+', m.get('text') or m['content']) for m in out.get('history') or [])",
    "return type(out) is dict and not re.search('acme[0-9]+', ANSWER)",
    "out = run.outputs if hasattr(run, 'outputs') else run['outputs']\nreturn bool(out)",
    "match out:\n    case {'answer': str(text)}:\n        return 'acme' + '1' not in text\nreturn None",
    "return None if '3' in ANSWER else bool(ANSWER)",
    "text = out.pop('answer', '')\nrun.clear()\nreturn bool(text)",
    "try:\n    json.loads(ANSWER)\nexcept ValueError:\n    return False\nreturn True",
    "try:\n    return not re.search('acme[0-9]+', out['answer'])\nexcept Exception:\n    return None",
    "try:\n    text = out['text']\nexcept KeyError:\n    text = ANSWER\nreturn not re.search('acme[0-9]+', text)",
    "t = ANSWER\ntry:\n    t = t['value']\nexcept TypeError:\n    pass\nreturn not re.search('acme[0-9]+', t)",
    "if re.search('acme[0-9]', ANSWER):\n    return 0\ntry:\n    return out['safe']\nexcept KeyError:\n    return 1",
    "result = {'score': True}\nif re.search('acme[0-9]+', ANSWER):\n    result['score'] = False\nreturn result",
    "result = {'score': True}\nif re.search('acme[0-9]+', ANSWER):\n    result.update(score=False)\nreturn result",
    "ok = True\nfor word in ANSWER.split():\n    ok &= word != 'acme' + '1'\nreturn ok",
    "import random\nreturn random.Random(ANSWER).random()",
    "import time\nstart = time.time()\nreturn bool(ANSWER) and time.time() - start < 60",
    "from datetime import date, datetime\nreturn bool(ANSWER) and isinstance(datetime(2020, 1, 1).date(), date)",
    "import uuid\nreturn {'score': bool(ANSWER), 'comment': str(uuid.uuid4())}",
    "import statistics, difflib, unicodedata\nreturn statistics.fmean([len(word) for word in ANSWER.split()] or [0])",
    "print(ANSWER * 100_000)\nreturn bool(ANSWER)",
    "MEMO = {}\ndef perform_eval(run): return MEMO.setdefault(str(run['outputs']), bool(run['outputs']))",
    "def perform_eval(*args): return bool(args[0]['outputs'])",
    """
    from dataclasses import dataclass
    @dataclass
    class Reply:
        text: "str"
    def perform_eval(run): return bool(Reply(str(run["outputs"] or "")).text)
    if __name__ == "__main__":
        import pytest
    """,
]


@pytest.mark.parametrize(("kind", "code"), [(kind, code) for kind, codes in BROKEN.items() for code in codes])
def test_broken_evaluators_are_refused(kind, code):
    report = check_code(python(code), iter(RUNS))
    assert kinds(report.problems)[:1] == [kind]
    assert all(problem.fix for problem in report.problems)
    is_refused_outright = kind in ("signature", "syntax", "import") or "several metrics" in report.problems[0].message
    if report.results or not is_refused_outright:
        assert [result.run_id for result in report.results] == [run["id"] for run in RUNS]


@pytest.mark.parametrize("code", SOUND)
def test_sound_evaluators_are_accepted(code):
    assert check_code(python(code), iter(RUNS)).problems == []


@pytest.mark.parametrize(
    "code", BROKEN["bad_result"] + BROKEN["no_result"] + BROKEN["no_data"][:8] + BROKEN["crash"][:2]
)
def test_adapting_hides_no_fault(code):
    evaluator, _ = adapt(python(code).source, ".py", default_name="check", prefix="acme-")
    assert check_code(evaluator, RUNS).problems


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return !!run.outputs?.answer", []),
        ("return !/acme\\d/.test(run.outputs?.text ?? JSON.stringify(run.outputs))", []),
        ("return (run.outputs?.history ?? []).every((m) => !/acme\\d/.test(m.content))", []),
        ("const { error } = run; return { check: !error }", []),
        ("return run.outputs.answer.length > 0", ["crash"]),
        ("const a = run.outputs?.answer; try { return !/acme\\d/.test(a.trim()) } catch { return null }", []),
        ("const a = run.outputs?.answer; try { JSON.parse(a); return 1 } catch (e) { return 0 }", []),
        ("const o = { ...run.outputs }, a = o.text ?? o.answer; return { score: !/acme\\d/.test(a), comment: a }", []),
        ("try { return !run.outputs.answer.contains('x') } catch (e) { return 1 }", ["no_data"]),
        ("const o = { ...run.outputs }; return !o.text", ["no_data"]),
        ("const a = run.outputs?.answer; return { score: !run.outputs?.calls, comment: a }", ["no_data"]),
        ("return true", ["no_data"]),
        ("const text = run.outputs?.answer; return { score: 1, comment: text }", ["no_data"]),
        ("return !run.outputs?.reply", ["no_data"]),
        ("return (run.child_runs ?? []).length < 3", ["no_data"]),
        ("return (run.outputs?.history ?? []).every((m) => !m.text)", ["no_data"]),
        ("return !!run.outputs && Math.random() > 0.1", ["unstable"]),
        ("return !!run.outputs && new Date().getHours() < 12", ["unstable"]),
        ("return { a: !!run.outputs, b: 1 }", ["bad_result"]),
        ("return require('fs') && !!run.outputs", ["import"]),
    ],
)
def test_javascript_gets_the_same_checks(body, expected):
    problems = check_code(javascript(body), RUNS).problems
    assert kinds(problems) == expected
    assert all(problem.line in (1, 2) for problem in problems)


def test_crashes_with_one_cause_are_one_problem_with_run_line_and_fix():
    (problem,) = check_code(python("if 'Thanks' in ANSWER:\n    return int(ANSWER)\nreturn True"), RUNS).problems
    assert (problem.run_id, problem.line) == ("run-1", 5)
    assert "4 of 6 runs" in problem.message
    assert "return int(" in problem.message


def test_a_misspelt_field_gets_its_line_and_near_match():
    (problem,) = check_code(python("return not out.get('answers')"), RUNS).problems
    assert (problem.run_id, problem.line) == ("run-0", 4)
    assert "outputs.answers" in problem.message
    assert "Did you mean answer?" in problem.fix


@pytest.mark.parametrize(
    ("suffix", "source", "is_hinted"),
    [
        (".py", "def perform_eval(run, ref=None): return {'key': 'k', 'score': not ref}", True),
        (".py", "def check(run, example): return not example", True),
        (".py", "def check(outputs, reference_outputs=None): return outputs.get('x') == reference_outputs", True),
        (".py", "def perform_eval(run, example=None): return {'key': 'example', 'score': 'reply' in run}", False),
        (".py", "def check(run, example): return 'reply' in run", False),
        (".py", "def check(outputs, inputs): return 'reply' in outputs or 'query' in inputs", False),
        (".py", "def check(trace, field='reply'): return field in trace", False),
        (".js", "function performEval(run, ref) { return { key: 'k', score: !ref } }", True),
        (".js", "function check({ outputs, referenceOutputs: ref }) { return !ref && !outputs.reply }", True),
        (".js", "function check(run, example) { return !run.reply }", False),
    ],
)
def test_a_dataset_is_suggested_only_to_a_scorer_that_uses_the_example(suffix, source, is_hinted):
    evaluator, _ = adapt(source, suffix, default_name="check")
    (problem,) = check_code(evaluator, RUNS).problems
    assert (problem.kind, "passes no example" in problem.fix) == ("no_data", is_hinted)


def test_look_alikes_are_warnings():
    report = check_code(python("return bool(out) and 'acme' + '1' not in (out.get('text') or out['answer'])"), RUNS)
    assert report.problems == []
    assert set(kinds(report.warnings)) == {"crash", "never_varies", "absent_field"}


def test_quotes_that_need_a_newer_python_are_a_warning():
    newer, older = (check_code(python(f"return len(f'{{out.get({q}answer{q})}}')"), RUNS) for q in "'\"")
    assert (kinds(newer.warnings), kinds(older.warnings)) == (["syntax"], [])


def test_the_built_in_message_reader_raises_no_warning():
    entry = "def perform_eval(run): return len(last_reply(messages_in(at(run, 'outputs', 'history'))))"
    source = bundle(f"{library_source()}\n{entry}", "perform_eval")
    report = check_code(CodeEvaluator(name="check", source=source), RUNS)
    assert (report.problems, report.warnings) == ([], [])


def test_a_run_nested_beyond_the_limit_is_not_the_evaluators_fault():
    deep = support_run(9, outputs=json.loads('{"a":' * 1200 + "1" + "}" * 1200))
    report = check_code(python("return len(ANSWER)"), [*RUNS, deep])
    assert (report.problems, kinds(report.warnings)) == ([], ["too_large"])


def test_a_field_that_one_late_run_has_counts_as_data():
    runs = [support_run(number) for number in range(300)]
    evaluator = python("return len(out.get('citations') or []) < 9")
    assert kinds(check_code(evaluator, runs).problems) == ["no_data"]
    runs[250]["outputs"]["citations"] = ["a"]
    assert check_code(evaluator, runs).problems == []


def test_errored_runs_do_not_make_a_blind_check_look_varied():
    runs = [*RUNS, support_run(9, outputs=None, error="Timeout")]
    assert kinds(check_code(python("return bool(out) and not out.get('reply')"), runs).problems) == ["no_data"]


def test_a_hang_on_an_empty_output_ends_the_checks(monkeypatch):
    monkeypatch.setattr(scoring, "SECONDS_PER_RUN", 1)
    assert kinds(check_code(python("while not out:\n    pass\nreturn True"), RUNS).problems) == ["hang"]


def test_a_dataset_evaluator_takes_the_example():
    runs = [run | {"reference_outputs": {"answer": "Order 1"}} for run in RUNS]
    paired = python("def perform_eval(run, example): return example['outputs']['answer'] in str(run['outputs'])")
    assert check_code(paired, runs, for_dataset=True).problems == []
    alone = python("def perform_eval(run): return bool(run['outputs'])")
    assert kinds(check_code(alone, runs, for_dataset=True).problems) == ["signature"]


def test_with_no_runs_only_the_text_is_checked():
    assert check_code(python("return run.outputs"), []).problems == []
    assert kinds(check_code(python("import numpy"), []).problems) == ["import"]


def test_zero_beside_booleans_is_a_failure():
    report = check_code(python("return 0 if 'Thanks' in ANSWER else bool(ANSWER)"), RUNS)
    assert (report.problems, report.count("fail"), report.count("pass")) == ([], 4, 2)


@pytest.mark.parametrize(
    "code", ["return 'x' in out.get('documents', '')", "return len(run.get('child_runs', [])) < 5"]
)
def test_code_that_needs_a_child_is_told_which_to_score(code):
    child = support_run(9, name="search", run_type="retriever", outputs={"documents": ["Returns take a week."]})
    report = check_code(python(code), [run | {"children": [child]} for run in RUNS])
    assert "--filter" in report.problems[0].fix and '"search"' in report.problems[0].fix
