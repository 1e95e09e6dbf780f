import json
from collections import Counter
from pathlib import Path

import pytest
from message_formats import FORMATS, rendered

from evalsmith.backtest.engine import Backtest
from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators import files
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.defects import defects_of
from evalsmith.evaluators.catalogue.example import Example, ToolUse
from evalsmith.evaluators.catalogue.scanning import inspect_runs
from evalsmith.evaluators.fields import fields_of
from evalsmith.evaluators.generation.fitting import fit
from evalsmith.settings import Settings
from evalsmith.sources.selection import Selection
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

CODE = [name for name, entry in BY_NAME.items() if entry.kind == "code"]
SCORES = {"pass": True, "fail": False, "does not apply": None}
ORDINARY = Example("pass", "An ordinary run", tools=(ToolUse("track"),), reference="Friday", expected_tools=("track",))


def agent_run(number):
    answer = json.dumps({"day": number})
    messages = [
        {"type": "ai", "content": "", "tool_calls": [{"name": "track", "args": {}, "id": "1"}]},
        {"type": "tool", "content": "late", "tool_call_id": "1"},
        {"type": "ai", "content": answer, "response_metadata": {"finish_reason": "stop"}},
    ]
    return normalise(
        {
            "id": str(number),
            "inputs": {"messages": [{"role": "system", "content": "Use JSON."}, {"role": "user", "content": "When?"}]},
            "outputs": {"messages": messages, "context": ["It is late."], "trajectory": ["track"]},
            "reference_outputs": {"answer": f"day {number}", "trajectory": ["track"]},
        }
    )


@pytest.mark.parametrize("name", BY_NAME)
def test_each_entry_is_sound_catches_its_defects_and_is_saved_as_it_is(name):
    runs = [agent_run(number) for number in range(3)]
    evaluator = fit(BY_NAME[name], name, Reader(runs))
    report = Backtest(Settings(), evaluator, Selection(runs), for_dataset=True).run()
    assert report.problems == [] and {warning.kind for warning in report.warnings} <= {"never_varies", "no_model"}
    assert report.count("pass") == (3 if evaluator.kind == "code" else 0)
    if name in CODE:
        caught = {row.change for row in report.planted if row.flipped == row.tried > 0}
        assert caught == {defect.name for defect in BY_NAME[name].defects}
    assert files.load(files.save(Path(), evaluator), for_dataset=True)[0] == evaluator


@pytest.mark.parametrize("name", BY_NAME)
def test_each_entry_has_good_and_bad_examples_that_hold_what_it_reads(name):
    entry = BY_NAME[name]
    is_of_runs = entry.unit.name == "run"
    usable = Counter(example.expect for example in entry.examples if not (example.earlier and is_of_runs))
    assert min(usable["pass"], usable["fail"]) >= 3
    # No one change breaks every system prompt, or every conversation.
    assert entry.defects or name == "follows-instructions" or not is_of_runs
    assert len({example.why for example in entry.examples}) == len(entry.examples)
    assert entry.fits(fields_of(Reader([rendered(example) for example in entry.examples])))
    assert set(entry.defects) <= set(defects_of(entry.dimension))


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("name", CODE)
def test_code_fitted_to_one_ordinary_run_is_right_on_every_example(name, format_name):
    examples = BY_NAME[name].examples
    evaluator = fit(BY_NAME[name], name, Reader([rendered(ORDINARY, format_name)]))
    results = score_runs(evaluator, [rendered(example, format_name) for example in examples])
    assert [result.run_id for result in results if result.outcome == "crashed"] == []
    assert {result.run_id: result.score for result in results} == {each.why: SCORES[each.expect] for each in examples}


@pytest.mark.parametrize("format_name", FORMATS)
def test_the_scan_counts_what_each_evaluator_fails(format_name):
    entries = [entry for entry in BY_NAME.values() if entry.finding]
    runs = [rendered(example, format_name) for entry in entries for example in entry.examples]
    counts = {finding.kind: finding.count for finding in inspect_runs(runs)[0].findings}
    reader = Reader(runs)
    for entry in entries:
        failed = [each for each in score_runs(fit(entry, entry.name, reader), runs) if each.outcome == "fail"]
        assert counts[entry.finding] == len(failed) >= sum(example.expect == "fail" for example in entry.examples)


def test_strictness_moves_a_limit_and_a_rubric():
    reader, terse = Reader([rendered(ORDINARY)]), rendered(Example("pass", "Terse", answer="Friday."))
    scores = [score_runs(fit(BY_NAME["has-answer"], "a", reader, step), [terse])[0].score for step in (0, 1)]
    assert scores == [True, False]
    lenient, usual, strict = (fit(BY_NAME["tone"], "tone", reader, step).rubric for step in (-2, 0, 1))
    assert (lenient.startswith(f"{usual} Be lenient"), strict.startswith(f"{usual} Be strict")) == (True, True)
