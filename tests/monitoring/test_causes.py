import json
import random

import pytest
from monitoring.traffic import Scene, at, day
from support import CARD, NOT_EMPTY, ON_TOPIC, only, write

from evalsmith.evaluators.files import load
from evalsmith.monitoring.contrast import commoner_in
from evalsmith.monitoring.history import History
from evalsmith.practice.wire import Response
from evalsmith.workspace.definitions import define
from evalsmith.workspace.evaluators import create_evaluator

RULES = "- file: {file}\n  project: app\n  sampling_rate: 1\n"
CASES = """- expect: fail
  inputs: {question: "Where is it?"}
  outputs: {answer: ""}
- expect: pass
  inputs: {question: "Where is it?"}
  outputs: {answer: On Friday.}
"""


@pytest.fixture
def scene(workspace):
    return Scene(workspace)


def rise(scene, rule, before=None, after=None):
    """From 4% to 60%, five days ago."""
    scene.days(rule, range(6, 12), scored=25, failed=1, **before or {})
    scene.days(rule, range(6), scored=25, failed=15, **after or {})


def causes(scene):
    watched = scene.watched()
    assert watched.change.since == day(5)
    return {cause.subject: cause for cause in watched.causes}


def suspects(scene):
    return {subject: cause.text for subject, cause in causes(scene).items() if cause.finding == "suspect"}


def judge(scene):
    write("evaluators/on-topic.yaml", ON_TOPIC)
    write("evaluators/rules.yaml", RULES.format(file="on-topic.yaml"))
    definition = define(scene.api, scene.settings, load(scene.settings.folder / "evaluators/on-topic.yaml")[0])
    rule = scene.attach("on-topic", create_evaluator(scene.api, definition, scene.target))
    only(scene.store.repos["on-topic"]["commits"])["created_at"] = at(60)
    return rule, definition


def test_a_bad_release_is_named_and_the_evaluator_is_cleared(scene):
    rise(scene, scene.rule(), {"metadata": {"revision_id": "a1"}}, {"metadata": {"revision_id": "b2"}})
    found = only(scene.watched().concentrations)
    assert (found.facet, found.value, found.is_new, found.is_sampled) == ("version", "b2 (revision_id)", True, True)
    findings = {subject: cause.finding for subject, cause in causes(scene).items()}
    assert findings == {"definition": "clear", "rule": "clear", "shape": "clear", "cases": "unknown"}


def test_a_version_that_one_earlier_run_had_is_not_called_new(scene):
    rise(scene, scene.rule(), {"metadata": {"version": "1"}}, {"metadata": {"version": "2"}})
    scene.run(11, metadata={"version": "2"})
    assert not only(scene.watched().concentrations).is_new


def test_tools_models_and_tags_are_found_with_no_rise(scene):
    rule = scene.rule()
    model = {"run_type": "llm", "extra": {"metadata": {"ls_model_name": "tiny"}}}
    children = [{"run_type": "tool", "name": "refund"}, model]
    scene.days(rule, [1], scored=20, failed=18, tags=["beta", "all"], children=children)
    scene.days(rule, [1], scored=40, failed=2, tags=["all"])
    found = {(each.facet, each.value, each.failures_with, each.passes_with) for each in scene.watched().concentrations}
    assert found == {("tool", "refund", 18, 2), ("model", "tiny", 18, 2), ("tag", "beta", 18, 2)}


def test_chance_alone_seldom_names_one_of_many_values():
    chance = random.Random(0)

    def group():
        return [{value for value in range(40) if chance.random() < 0.2} for _ in range(40)]

    assert sum(bool(commoner_in(group(), group())) for _ in range(100)) <= 2


@pytest.mark.parametrize(("ago", "finding"), [(20, "clear"), (5, "suspect"), (0, "unknown")])
def test_an_edit_is_placed_against_the_rise(scene, ago, finding):
    rule = scene.rule()
    rise(scene, rule)
    only(scene.store.evaluators)["updated_at"] = at(ago)
    found = causes(scene)
    assert (found["definition"].finding, found["rule"].finding) == (finding, "clear")
    assert str(day(ago)) in found["definition"].text


def test_an_earlier_report_shows_what_a_save_changed(scene):
    rule = scene.rule()
    rise(scene, rule)
    scene.report(brief=True)
    history = History.read(scene.settings.folder, scene.project)
    history.sightings[rule["id"]] = {day(9): history.sightings[rule["id"]][day(0)]}
    history.write(scene.settings.folder, scene.project)
    only(scene.store.evaluators)["updated_at"] = rule["updated_at"] = at(5)
    rule["filter"] = 'eq(name, "run")'
    [(subject, text)] = suspects(scene).items()
    assert subject == "rule" and 'filter went from none to eq(name, "run")' in text


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        ({"reply": "On its way."}, "outputs.reply (text)"),
        ({"answer": {"text": "On its way."}}, "outputs.answer (an object)"),
        ({"answer": ""}, None),
        ({"answer": "On its way.", "sources": []}, None),
    ],
)
def test_only_a_field_that_it_reads_is_a_change_of_shape(scene, outputs, said):
    rise(scene, scene.rule(), {"outputs": {"answer": "On its way.", "debug": 1}}, {"outputs": outputs})
    found = suspects(scene)
    assert list(found) == (["shape"] if said else [])
    assert not said or said in found["shape"]


@pytest.mark.parametrize(("calls", "found"), [([], []), ([{"tool": "search"}], ["shape"])])
def test_an_emptier_list_is_behaviour_and_a_renamed_field_in_it_is_shape(scene, calls, found):
    code = 'def perform_eval(run):\n    return any(call.get("name") for call in run["outputs"]["calls"])\n'
    rise(scene, scene.rule(code=code), {"outputs": {"calls": [{"name": "search"}]}}, {"outputs": {"calls": calls}})
    assert list(suspects(scene)) == found


def test_the_live_code_is_tried_on_its_cases_and_labels(scene):
    rule = scene.rule()
    rise(scene, rule)
    write("evaluators/not-empty.py", NOT_EMPTY)
    write("evaluators/rules.yaml", RULES.format(file="not-empty.py"))
    write("evaluators/not-empty.cases.yaml", CASES)
    write("evaluators/not-empty.labels.csv", f"run_id,label\n{scene.run(1)['id']},pass\nexpired,fail\n")
    found = causes(scene)
    assert "2 of 2 cases" in found["cases"].text and "1 of 1 labels. Not checked: 1" in found["labels"].text
    only(scene.store.evaluators)["code_evaluator"]["code"] = NOT_EMPTY.replace("bool(", "not (")
    assert list(suspects(scene)) == ["cases", "labels"]
    write("evaluators/not-empty.cases.yaml", "not: cases")
    assert "were not checked" in causes(scene)["cases"].text


def test_corrected_failures_are_evidence_and_leave_the_counts_alone(scene):
    rise(scene, scene.rule())
    scene.store.feedback[-25]["correction"] = {"score": 1}
    assert "Of 90 failures read since the rise, people have corrected 1" in suspects(scene)["corrections"]


def test_a_judge_is_never_paid_for_and_its_cached_verdicts_are_used(model, scene, cli):
    rise(scene, judge(scene)[0])
    write("evaluators/on-topic.cases.yaml", CASES)
    assert "2 with no cached verdict" in causes(scene)["cases"].text
    assert not model.requests
    cli("backtest", "evaluators/on-topic.yaml")
    paid = len(model.requests)
    assert "agrees with 2 of 2 cases, by verdicts cached" in causes(scene)["cases"].text
    assert len(model.requests) == paid > 0


def test_a_commit_that_changes_the_model_of_a_judge_that_follows_it(scene):
    rule, definition = judge(scene)
    rise(scene, rule)
    changed = json.loads(json.dumps(definition.model).replace(definition.model_name, "other-model"))
    definition.model_copy(update={"model": changed}).wire_fields(scene.api)
    scene.store.repos["on-topic"]["commits"][-1]["created_at"] = at(5)
    assert suspects(scene) == {}
    only(scene.store.evaluators)["llm_evaluator"]["commit_hash_or_tag"] = "latest"
    [(subject, text)] = suspects(scene).items()
    assert subject == "model" and f"from {definition.model_name} to other-model" in text


def test_a_judges_cost_is_langsmiths_figure_or_else_an_estimate(scene):
    rule, _ = judge(scene)
    scene.days(rule, [1], scored=3, failed=0)
    cost = scene.watched().cost
    assert cost.is_estimate and cost.basis.startswith("For 3 runs.")

    def with_spend(request, serve):
        groups = [{"run_rule_id": rule["id"], "total_spend_usd": 1.5}]
        return Response(200, {"groups": groups}) if request.path.endswith("/spend") else serve()

    scene.server.intercept = with_spend
    cost = scene.watched(days=14).cost
    assert (cost.usd, cost.is_estimate) == (3, False)


def test_a_version_is_masked_and_a_steps_tag_is_not_named(scene):
    rule = scene.rule()
    scene.days(rule, [1], scored=20, failed=0)
    for _ in range(20):
        step = {"name": "lookup", "run_type": "tool", "start_time": at(1), "end_time": at(1), "tags": ["seq:step:2"]}
        scene.score(rule, scene.run(1, metadata={"version": f"for {CARD}"}, children=[step]), 0)
    named = {each.facet: each.value for each in scene.watched().concentrations}
    assert named.keys() == {"version", "tool"} and CARD not in named["version"]


def test_runs_that_crashed_say_nothing_of_the_shape(scene):
    rule = scene.rule()
    scene.days(rule, [6, 5, 4], scored=20, failed=0)
    scene.days(rule, [2, 1], scored=20, failed=20, outputs=None, error="Timeout")
    [shape] = [cause for cause in scene.watched().causes if cause.subject == "shape"]
    assert (shape.finding, "0 since" in shape.text) == ("unknown", True)
