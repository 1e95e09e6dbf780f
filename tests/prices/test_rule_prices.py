import base64
import random

import pytest
from prices.billing import judge, project_with, traffic, usd
from support import NOT_EMPTY, advance, export, only, script, write

from evalsmith.api import Conversation
from evalsmith.backtest.cost import RETENTION_USD_PER_TRACE, Economics, runs_to_see_rise
from evalsmith.backtest.pricing import economics_of
from evalsmith.backtest.results import Agreement, Report, Result
from evalsmith.settings import DEFAULT_MODEL, Settings
from evalsmith.sources.export import ExportSource
from evalsmith.workspace.definitions import CodeDefinition

HOSTED = "gpt-6.3-astra"


def near(truth):
    return pytest.approx(truth, rel=0.25)


def upload(cli, file, *options):
    ran = cli("upload", file, "--project", "live", "--sampling-rate", "0.5", "--yes", "--json", *options)
    assert ran.code == 0, ran.text
    return only(ran.json["changes"])


@pytest.mark.parametrize(
    ("periods", "per_day"),
    [
        pytest.param([(960, 1)], 960, id="an hour old"),
        pytest.param([(1, 480, 30), (200, 26)], 200, id="launched yesterday"),
        pytest.param([(1, 480, 30), (400, 6)], 400, id="launched this morning"),
        pytest.param([(70, 240, 24)], 60, id="a quiet last day"),
        pytest.param([(1200, 50)], 1200, id="too many to list"),
    ],
)
def test_upload_and_audit_both_give_the_true_bill(cli, workspace, model, periods, per_day):
    project_with(workspace, [run for period in periods for run in traffic(*period)])
    change = upload(cli, judge())
    assert change["monthly_usd"] == near(per_day * 30 * 0.5 * usd(DEFAULT_MODEL))
    assert change["backfill_usd"] == 0
    asked = sum(request.path.endswith("/runs/stats") for request in workspace.requests)
    assert asked == (2 if per_day > 1000 else 0)
    assert only(cli("audit", "--json").json["rules"])["monthly_usd"] == pytest.approx(change["monthly_usd"], rel=0.02)


@pytest.mark.parametrize("period", [(100, 264, 240), (20_000, 0.03)], ids=["paused", "two minutes old"])
def test_too_little_traffic_is_unknown_but_code_is_free(cli, workspace, model, period):
    project_with(workspace, traffic(*period))
    assert upload(cli, judge())["monthly_usd"] is None
    assert upload(cli, write("filled.py", NOT_EMPTY))["monthly_usd"] == 0


def test_an_unknown_model_is_never_priced_as_another(cli, workspace, model):
    project_with(workspace, traffic(50, 48))
    assert upload(cli, judge("openai:some-new-name"))["monthly_usd"] is None
    assert only(cli("audit", "--json").json["rules"])["monthly_usd"] is None
    assert "The cost of 1 rule is unknown" in cli("audit").text


def test_the_price_is_the_hosted_models(cli, workspace, model, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL", "my-thinking-model")
    project_with(workspace, traffic(50, 48))
    assert upload(cli, judge(HOSTED))["monthly_usd"] == near(50 * 15 * usd(HOSTED))


def test_a_trace_filter_narrows_the_bill(cli, workspace, model):
    project_with(workspace, traffic(30, 48, name="refunds") + traffic(120, 48))
    change = upload(cli, judge(), "--trace-filter", 'eq(name, "refunds")')
    assert change["monthly_usd"] == near(30 * 15 * usd(DEFAULT_MODEL))
    assert only(cli("audit", "--json").json["rules"])["monthly_usd"] == near(change["monthly_usd"])


def test_an_image_that_masking_removed_is_paid_for(cli, workspace):
    image = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(30_000)).decode()
    project_with(workspace, traffic(10, 48, inputs={"question": image}))
    tokens = 27_286  # by o200k_base
    assert upload(cli, judge(HOSTED))["monthly_usd"] == near(10 * 15 * usd(HOSTED, tokens))


def test_a_backfill_of_a_paused_project_counts_its_runs_and_their_retention(cli, workspace, model):
    project_with(workspace, traffic(100, 288, 240) + traffic(100, 744, 720))
    answers = script(project="live", choice=judge(), backfill="14", approve_attach=["extend retention", "yes"])
    ran = cli("--script", answers, "--json")
    built = only(ran.json["evaluators"])
    assert built["backfill_usd"] == pytest.approx(200 * 0.25 * (usd(DEFAULT_MODEL) + RETENTION_USD_PER_TRACE), rel=0.02)
    assert built["monthly_usd"] is None


@pytest.mark.parametrize("period", [(960, 2), (100, 240), (100, 1240, 1000)])
def test_an_export_is_priced_by_its_own_last_week(period, tmp_path):
    source = ExportSource(tmp_path / export(traffic(*period)))
    assert source.runs_per_day("", source.inspect()[1]) == near(period[0])


def test_misses_false_alarms_and_runs_left_out_delay_seeing_a_doubling():
    outcomes = ["fail"] * 14 + ["pass"] * 86 + ["not_applicable"] * 100
    report = Report(name="x", kind="code", results=[Result(run_id="r", outcome=each) for each in outcomes])
    report.agreement = Agreement(caught=5, missed=5, false_alarms=1, correct_passes=9)
    economics = economics_of(Settings(), CodeDefinition(name="x", code=""), [], 100, report)
    assert economics.failure_rate == pytest.approx(0.1)
    assert economics.days_to_see_doubling(1) == pytest.approx(runs_to_see_rise(0.14, 0.18) / 50)
    assert Economics(runs_per_day=100, catch_rate=0.5, false_alarm_rate=0.5).days_to_see_doubling(1) is None


def test_a_change_to_a_live_judge_is_approved_with_its_monthly_cost(workspace, model):
    project_with(workspace, traffic(100, 48))
    conversation = Conversation.start("live")
    advance(conversation, until="review", choice=judge(HOSTED), sampling_rate="0.5")
    conversation.answer("revise")
    turn = conversation.answer("add: Be brief.")
    line = next(block.text for block in turn.question.details if "live rate of 50%" in getattr(block, "text", ""))
    assert float(line.rpartition("$")[2].rstrip(".")) == near(100 * 15 * usd(HOSTED))
    assert f"(estimated) on {HOSTED}" in line  # another model gave the verdicts
