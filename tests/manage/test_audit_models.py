from datetime import date

import pytest
from support import ON_TOPIC, only, shop_runs, write

from evalsmith.evaluators import shutdowns


@pytest.fixture
def travel_to(cli, workspace, monkeypatch):
    """A judge on gpt-4o, which ends on 2027-01-14, was attached long before."""

    def travel(day):
        monkeypatch.setattr(shutdowns, "today", lambda: day)

    travel(date(2026, 6, 1))
    file = write("judge.yaml", f"{ON_TOPIC}model: gpt-4o\n")
    assert cli("upload", file, "--project", "shop", "--sampling-rate", "1", "--yes").code == 0
    return travel


def about_models(remarks):
    return [remark["kind"] for remark in remarks if "gpt-4o" in remark["problem"] and "2027-01-14" in remark["problem"]]


@pytest.mark.parametrize(
    ("day", "findings", "notes"),
    [
        (date(2026, 10, 15), [], []),
        (date(2026, 10, 16), [], ["model_retiring"]),
        (date(2027, 1, 14), ["model_retired"], []),
    ],
)
def test_audit_names_a_judge_whose_model_is_past_or_near_its_date(cli, travel_to, day, findings, notes):
    travel_to(day)
    audit = cli("audit", "--project", "shop", "--json").json
    assert (about_models(audit["findings"]), about_models(audit["notes"])) == (findings, notes)


def test_a_judge_on_a_retired_model_fails_when_it_is_run(workspace, travel_to):
    travel_to(date(2027, 1, 14))
    workspace.store.add_runs(workspace.project, shop_runs(1))
    assert "`gpt-4o` does not exist" in only(workspace.store.rule_logs)["evaluators"]["payload"]["error"]
