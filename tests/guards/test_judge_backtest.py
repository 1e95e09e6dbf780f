"""A judge's backtest reports what the model did, and its replay tells a real mismatch from chance."""

import pytest
from support import ON_TOPIC, export, only, shop_runs, verdict_on, write

from evalsmith import api
from evalsmith.backtest import hosted
from evalsmith.backtest.results import JudgeUsage
from evalsmith.backtest.setup import set_up_file

RUNS = shop_runs(10)


def backtest(runs=RUNS, judge=ON_TOPIC, **options):
    return api.backtest(write("judge.yaml", judge), traces=export(runs), **options)


def kinds(remarks):
    return {remark.kind for remark in remarks}


def feedback(inverted=0, key="on-topic"):
    """What LangSmith stored: the local model's verdicts, but for the first few."""
    return [
        {"run_id": run["id"], "key": key, "score": float(bool(run["outputs"]["answer"]) != (number < inverted))}
        for number, run in enumerate(RUNS)
    ]


def replay(rows, flipped=None):
    test = set_up_file(api.Settings.load(), write("judge.yaml", ON_TOPIC), traces=export(RUNS))
    usage = None
    if flipped is not None:
        usage = JudgeUsage(model="m", calls=0, input_tokens=1, output_tokens=1, repeated=5, flipped=flipped)
    return hosted.compare(test, RUNS, rows, usage)


# Chance explains up to 3 of 10 at a flip rate of 1/7, up to 5 at the assumed 1/4, and up to 7 at 3/7.
@pytest.mark.parametrize(("flipped", "most_by_chance"), [(0, 3), (None, 5), (2, 7)])
def test_a_replay_reports_more_disagreement_than_the_judges_own_flips_explain(model, flipped, most_by_chance):
    assert replay(feedback(most_by_chance), flipped) == (10, [])
    compared, mismatches = replay(feedback(most_by_chance + 1), flipped)
    assert compared == 10
    assert [each.run_id for each in mismatches] == [run["id"] for run in RUNS[: most_by_chance + 1]]


def test_a_replay_counts_only_runs_that_both_sides_scored(model):
    model.otherwise = lambda body: "nonsense" if "parcel 9?" in str(body) else verdict_on(body)
    rows = feedback()[1:]
    rows[0]["score"] = None
    assert replay([*rows, *feedback(10, "another"), *feedback(10, "tone"), *feedback(10, "score")]) == (7, [])


def test_with_no_model_nothing_is_claimed_to_agree():
    assert replay(feedback()) == (0, [])
    report = backtest()
    assert report.results == [] and "no_model" in kinds(report.warnings)


def test_a_score_stored_under_a_reserved_key_is_a_fault():
    compared, faults = replay(feedback(key="score"))
    assert (compared, only(faults).kind) == (0, "hosted_key")
    assert replay(feedback(key="tone")) == (0, [])


def test_a_steady_judge(model):
    report = backtest([*RUNS, RUNS[1] | {"id": "errored", "error": "Timeout"}])
    assert [report.count(outcome) for outcome in ("pass", "fail", "not_applicable")] == [8, 2, 1]
    assert (report.usage.repeated, report.usage.flipped, report.usage.calls) == (5, 0, len(model.requests))
    assert kinds(report.warnings) & {"masked", "sometimes_blank", "probe", "unscored"} == {"masked", "sometimes_blank"}


def test_a_judge_that_passes_everything_at_first_and_then_flips(model):
    def reply(body):
        return {"comment": "read it", "on-topic": model.requests.count(body) == 1}

    model.otherwise = reply
    report = backtest(RUNS[2:5])
    assert (report.usage.repeated, report.usage.flipped) == (3, 3)
    assert kinds(report.warnings) & {"masked", "sometimes_blank", "probe"} == {"probe"}


def test_a_failed_call_is_no_verdict(model):
    model.otherwise = lambda body: "nonsense" if "parcel 2?" in str(body) else verdict_on(body)
    report = backtest()
    assert (report.count("pass"), report.count("fail"), report.problems) == (7, 2, [])
    assert "unscored" in kinds(report.warnings)


@pytest.mark.parametrize("usable", [0, 1])
def test_unusable_replies_break_the_judge_and_a_failing_endpoint_does_not(model, usable):
    model.replies, model.otherwise = [{"comment": "", "on-topic": True}] * usable, lambda _: "nonsense"
    assert backtest().verdict == "broken"
    model.otherwise = lambda _: 401
    with pytest.raises(api.InfrastructureError):
        backtest()


@pytest.mark.parametrize("path", ["output.absent", "outputs.answer"])
def test_a_judge_that_would_grade_a_blank_is_refused_before_any_call(model, path):
    report = backtest(judge=ON_TOPIC.replace("output.answer", path))
    assert (kinds(report.problems), model.requests) == ({"unresolved"}, [])


def test_a_judge_above_the_allowed_cost_makes_no_call_and_cached_verdicts_are_free(model):
    with pytest.raises(api.BadInput, match="allowed"):
        backtest(max_usd=0)
    assert model.requests == []
    backtest()
    assert backtest(max_usd=0).usage.calls == 0


def test_the_quote_covers_every_call(model):
    test = set_up_file(api.Settings.load(), write("judge.yaml", ON_TOPIC), traces=export(RUNS))
    quoted = int(test.quote().text.partition("up to ")[2].split()[0])
    test.run()
    assert len(model.requests) <= quoted <= 2 * len(model.requests)


def test_one_differing_run_alone_is_no_fault(model):
    assert replay(feedback(1)[:1], flipped=0) == (1, [])
