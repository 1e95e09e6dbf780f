from datetime import UTC, datetime, timedelta

import pytest
from monitoring.traffic import Scene
from support import NOT_EMPTY, only, write


def audited(workspace, cli, days, *, late=False, rule_days=0):
    """`days` are (scored, failed), ending today. `late` scores them all today, as a backfill does."""
    assert cli("upload", write("mine.py", NOT_EMPTY), "--project", "shop", "--sampling-rate", "1", "--yes").code == 0
    store = workspace.store
    run, key = next(iter(store.runs.values())), only(store.rules)["display_name"]
    only(store.rules)["created_at"] = (datetime.now(UTC) - timedelta(days=rule_days)).isoformat()
    for age, (scored, failed) in zip(reversed(range(len(days))), days, strict=True):
        when = (datetime.now(UTC) - timedelta(days=age)).replace(tzinfo=None).isoformat()
        for n in range(scored):
            row = store.add_feedback(run, key=key, score=n * failed % scored >= failed, start_time=when)
            if not late:
                row["created_at"] = when
    workspace.requests.clear()
    ran = cli("audit", "--project", "shop", "--json")
    return ran.code, [finding["problem"] for finding in ran.json["findings"]]


@pytest.mark.parametrize("late", [False, True])
def test_a_rise_is_a_fault(workspace, cli, late):
    problem = f"Its failures rose from 1.4% to 100%, since {datetime.now(UTC).date()}."
    assert audited(workspace, cli, [(71, 1), (18, 18)], late=late) == (1, [problem])


@pytest.mark.parametrize(("rule_days", "rises"), [(10, 1), (30, 0)])
def test_a_new_rule_has_the_lower_bar_that_the_report_gives_it(workspace, cli, rule_days, rises):
    _, problems = audited(workspace, cli, [(90, 4)] * 5 + [(90, 9)] * 5, rule_days=rule_days)
    assert sum("failures rose" in problem for problem in problems) == rises


def test_a_mended_rise_is_none(workspace, cli):
    assert audited(workspace, cli, [(71, 1), (18, 18), (60, 1)]) == (0, [])


def test_a_busy_rule_has_a_baseline_beyond_the_scores_that_are_read(workspace, cli):
    code, problems = audited(workspace, cli, [(400, 20)] * 9 + [(400, 100)] * 4)
    assert code == 1
    assert "from 5.0% to 25%" in only(problems)
    assert "a sample" in only(problems)


def test_scores_are_found_under_a_key_that_the_code_names(workspace, cli):
    scene = Scene(workspace)
    rule = scene.rule("mine", code='def perform_eval(run):\n    return {"key": "tone", "score": 1}')
    workspace.store.evaluators[rule["evaluator_id"]]["feedback_keys"] = []
    scene.score(rule, scene.run(0), 1, key="tone")
    assert list(only(cli("audit", "--project", "app", "--json").json["rules"])["trend"]) == ["tone"]
