import json
from pathlib import Path

import pytest

from evalsmith.backtest.engine import Backtest
from evalsmith.evaluators import files
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.generation.fitting import fit
from evalsmith.settings import Settings
from evalsmith.sources.selection import Selection
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise


def agent_run(number):
    answer = json.dumps({"day": number})
    messages = [
        {"type": "ai", "content": "", "tool_calls": [{"name": "track", "args": {}, "id": "1"}]},
        {"type": "tool", "content": "late", "tool_call_id": "1"},
        {"type": "ai", "content": answer},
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
    assert files.load(files.save(Path(), evaluator), for_dataset=True)[0] == evaluator
