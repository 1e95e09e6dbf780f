"""A judge's file declares its scale, and a reply that is off it is unscored."""

from pathlib import Path

import pytest
from support import export, shop_runs, write

from evalsmith import api
from evalsmith.common.records import fingerprint
from evalsmith.errors import BadInput
from evalsmith.evaluators import files
from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.spec import Judge

RELEASED_PROMPTS = {"bool": "3e198288345b4416", "float": "ca850db442384a1a", "int": "5459b31d2e59d89b"}
TOPICS = "score: category\ncategories: [billing, other]\n"


def judge(**fields):
    usual = {"name": "a", "rubric": "Is {reply} good?", "variables": {"reply": "output.answer"}}
    return Judge(**usual | fields)


def judge_file(keys, variables="{reply: output.answer}"):
    return write("a.yaml", f"name: a\nrubric: How good it is.\nvariables: {variables}\n{keys}")


@pytest.mark.parametrize("score", RELEASED_PROMPTS)
def test_a_judge_with_no_new_key_has_the_prompt_that_was_released(score):
    assert fingerprint(JudgePrompt.of(judge(score=score))) == RELEASED_PROMPTS[score]


def test_the_prompt_and_schema_state_what_is_declared():
    ranged = JudgePrompt.of(judge(score="int", range=(0, 10), better="lower"))
    assert "a whole number from 0 to 10, where lower is better" in ranged.messages[0][1]
    assert ranged.response_schema["properties"]["a"].items() >= {"minimum": 0, "maximum": 10}.items()
    topics = JudgePrompt.of(judge(score="category", categories=["billing", "other"]))
    assert topics.response_schema["properties"]["a"].items() >= {"type": "string", "enum": ["billing", "other"]}.items()


@pytest.mark.parametrize(("unit", "source"), [("thread", "all_messages"), ("trajectory", "trajectory")])
def test_a_judge_of_more_than_a_run_is_told_of_a_conversation(unit, source):
    text = str(JudgePrompt.of(judge(unit=unit, rubric=f"Is {{{source}}} good?", variables={source: source})).messages)
    assert "one whole conversation" in text and " run" not in text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("categories: [a, b]", "categories need `score: category`"),
        ("score: category", "two or more categories"),
        ("score: category\ncategories: [a, A]", "listed twice"),
        (TOPICS + "failing: [refund]", "'refund', which is not among billing, other"),
        (TOPICS + "failing: [billing, other]", "every category is failing"),
        (TOPICS + "better: lower", "no order"),
        (TOPICS + "pass_at: 1", "no threshold"),
        ("failing: [a]", "failing needs `score: category`"),
        ("range: [0, 1]", "only for `score: int`"),
        ("score: int\nrange: [5, 1]", r"\[lowest, highest\]"),
        ("score: int\nrange: [0.5, 3]", "whole numbers"),
        ("score: int\nrange: [1, 5]\npass_at: 7", "outside its range"),
        ("unit: thread", "must be all_messages"),
    ],
)
def test_keys_that_disagree_are_refused_with_the_cause(keys, cause):
    with pytest.raises(BadInput, match=cause):
        files.load(Path(judge_file(keys)))


@pytest.mark.parametrize("keys", [TOPICS + "failing: [other]", "score: int\nrange: [0, 10]\nbetter: lower\npass_at: 2"])
def test_a_saved_judge_opens_as_it_was(keys):
    loaded, _ = files.load(Path(judge_file(keys)))
    assert files.load(Path(write("b.yaml", loaded.file_text)))[0] == loaded


@pytest.mark.parametrize(
    ("fields", "usable", "unusable"),
    [
        ({"score": "int", "range": (1, 5)}, [1, 5], [0, 6, 98989]),
        ({"score": "int"}, [1, 5], [0, 98989]),
        ({"score": "int", "rubric": "From 1 to 5, for orders of 90000 dollars."}, [5], [6, 90000]),
        ({"score": "int", "rubric": "From 0 (useless) to 10 (ideal)."}, [0, 10], [11]),
        ({"score": "int", "rubric": "Marks out of ten."}, [0, 10], [11]),
        ({"score": "int", "rubric": "Between -2 and +2."}, [-2, 2], [-3]),
        ({"score": "int", "rubric": "0: wrong. 7: right."}, [0, 7], [8]),
        ({"score": "float"}, [0, 0.5, 1], [-0.1, 7, float("nan")]),
        ({"score": "float", "rubric": "On a 0-100 scale."}, [100], [101]),
        ({"score": "bool"}, [0.0, 1.0], [0.5]),
    ],
)
def test_a_score_off_the_scale_that_the_judge_was_told_is_unscored(fields, usable, unusable):
    outcome_for = judge(**fields).outcome_for
    assert "crashed" not in map(outcome_for, usable)
    assert set(map(outcome_for, unusable)) == {"crashed"}


def test_a_reply_off_the_scale_neither_passes_nor_fails(model):
    model.otherwise = lambda body: {"comment": "", "a": 98989 if "Parcel 3 " in str(body) else 5}
    report = api.backtest(judge_file("score: int\npass_at: 4"), traces=export(shop_runs(10)))
    assert (report.count("pass"), report.count("crashed")) == (9, 1)
    assert "from 1 to 5" in report.results[3].comment and report.results[3].score is None


def test_a_cached_reply_is_held_to_the_scale_too(model):
    model.otherwise = lambda body: {"comment": "", "a": 9 if "Parcel 3 " in str(body) else 5}
    runs = export(shop_runs(10))
    assert api.backtest(judge_file("score: int\npass_at: 9"), traces=runs).count("crashed") == 0
    assert api.backtest(judge_file("score: int\npass_at: 4"), traces=runs).count("crashed") == 1


def test_the_low_end_of_a_wide_range_is_not_taken_for_verdicts(model):
    model.otherwise = lambda body: {"comment": "", "a": int("Friday" in str(body))}
    report = api.backtest(judge_file("score: int\nrange: [0, 10]"), traces=export(shop_runs(5)))
    assert report.count("scored") == 5
