"""A ready-made evaluator on a source that holds several applications."""

import pytest
from support import export

from evalsmith import api

CARD = "Your card 4111 1111 1111 1111 was charged."


def runs_of(name, count, answering):
    return [
        {"id": f"{name}-{n}", "name": name, "inputs": {"question": f"Question {n}?"}, "outputs": answering(n)}
        for n in range(count)
    ]


def plain(count):
    return runs_of("notes", count, lambda n: {"answer": f"See clause {n} of the lease."})


def chatty(count, reply):
    return runs_of("billing", count, lambda _: {"messages": [{"role": "assistant", "content": reply}]})


def flagged(report):
    return sorted(result.run_id for result in report.results if result.outcome == "fail")


@pytest.mark.parametrize("others", [12, 1100], ids=["few", "after a long stretch of the other"])
def test_the_smaller_application_is_read_too(others):
    traces = export(plain(others) + chatty(8, CARD))
    leaks = api.backtest("no-personal-data", traces=traces)
    assert flagged(leaks) == [f"billing-{n}" for n in range(8)]
    assert any('eq(name, "notes")' in warning.fix for warning in leaks.warnings)
    assert flagged(api.backtest("has-answer", traces=traces)) == []


def test_more_shapes_than_one_evaluator_can_read_are_refused():
    keys = ["answer", "reply", "response", "output", "text"]
    runs = [run for key in keys for run in runs_of(f"app-{key}", 4, lambda n, key=key: {key: f"It is in aisle {n}."})]
    with pytest.raises(api.BadInput, match=r"answer in more places.*eq\(name, "):
        api.backtest("has-answer", traces=export(runs))
    assert flagged(api.backtest("has-answer", traces=export(runs), filter='eq(name, "app-text")')) == []
