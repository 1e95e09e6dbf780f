"""Servers that are old, busy, strict about permissions, or organised by agent."""

from datetime import datetime
from pathlib import Path

import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, advance, only, script, shop_runs, write

from evalsmith.api import Conversation
from evalsmith.common import progress
from evalsmith.errors import BadInput, InfrastructureError
from evalsmith.practice.rate_limits import RateLimits
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.workspace import api as api_module
from evalsmith.workspace import attachment, evaluators, rules
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.runs import ROOTS_ONLY, recent_runs
from evalsmith.workspace.scores import first_scores
from evalsmith.workspace.targets import Target, find_target, recent_names
from evalsmith.workspace.traffic import Traffic

REAL_FIRST_DELAY = api_module.FIRST_DELAY_SECONDS
RETENTION = "extend_evaluator_trace_retention"
CONFIGURE_RETENTION, MANAGE = "rules:configure-retention", "organization:manage"
UPLOAD = ["upload", "mine.py", "--project", "shop", "--sampling-rate", "0.5", "--yes"]
BOTH_SERVERS = pytest.mark.parametrize("ignores", [True, False], ids=["ignores", "refuses"])


@pytest.fixture
def api(workspace):
    write("mine.py", NOT_EMPTY)
    return Api(workspace.settings(Path.cwd()))


@pytest.fixture
def attach(api):
    """Attaches one evaluator, with these settings."""
    body = {"name": "not-empty", "type": "code", "code_evaluator": {"code": NOT_EMPTY}}
    evaluator_id = api.send("POST", evaluators.PATH, body)["evaluator"]["id"]
    return lambda **settings: attachment.attach(api, evaluator_id, plan_of(api, **settings))


def plan_of(api, **settings):
    target = find_target(api, "project", "shop")
    return rules.RulePlan(name="not-empty", target=target, **{"sampling_rate": 0.5} | settings)


def asked(workspace, path):
    return sum(request.path == path for request in workspace.requests)


def lack(workspace, *permissions, ignores):
    workspace.store.missing_permissions, workspace.store.ignores_forbidden_settings = set(permissions), ignores


# Older servers


@pytest.mark.parametrize("version", [(0, 15), (0, 16), (0, 17), (0, 18), (0, 19)])
def test_every_version_takes_a_judge_and_lists_it(workspace, cli, version):
    workspace.store.version = version
    assert cli("chat", "--script", script(choice=write("mine.yaml", ON_TOPIC)), "--yes").code == 0
    assert only(workspace.store.rules)["is_enabled"] and "shop" in cli("list").out
    assert bool(asked(workspace, "/api/v1/runs/query")) == (version < (0, 16))
    assert any((each.method, each.path) == ("GET", rules.PATH) for each in workspace.requests) == (version < (0, 18))


@pytest.mark.parametrize("status", [400, 404, 405, 422, 501])
def test_a_missing_route_is_found_out_once(workspace, api, attach, status):
    rule_id, _ = attach()
    workspace.requests.clear()
    workspace.intercept = lambda request, serve: Response(status, {}) if "/v2/" in request.path else serve()
    shop = Target(kind="project", id=workspace.project, name="shop")
    for _ in range(5):
        assert only(rules.list_rules(api, shop))["id"] == rule_id and len(recent_runs(api, shop, 3)) == 3
    assert asked(workspace, "/api/v2/runs/rules") == asked(workspace, "/api/v2/runs/query") == 2


@pytest.mark.parametrize("status", [400, 404, 422, 501])
def test_a_bad_filter_is_not_taken_for_an_old_server(workspace, api, status):
    shop = find_target(api, "project", "shop")
    workspace.intercept = lambda request, serve: (
        Response(status, "no such field") if "filter" in request.body else serve()
    )
    with pytest.raises(Refused, match=r"v2/runs/query.*no such field"):
        recent_runs(api, shop, 3, matching="name:x")
    assert len(recent_runs(api, shop, 3)) == 3 and not asked(workspace, "/api/v1/runs/query")


def test_an_old_server_refuses_a_bad_filter_in_its_own_words(workspace, api):
    workspace.store.version = (0, 15)
    with pytest.raises(Refused, match="v1/runs/query") as refusal:
        recent_runs(api, find_target(api, "project", "shop"), 3, matching="eq(")
    assert refusal.value.status in (400, 422)


# Permissions, and the read-back


@BOTH_SERVERS
@pytest.mark.parametrize(("permission", "settings"), [(CONFIGURE_RETENTION, {}), (MANAGE, {"weekly_limit": 5})])
def test_a_missing_permission_is_named_and_leaves_nothing_on(workspace, attach, permission, settings, ignores):
    lack(workspace, permission, ignores=ignores)
    with pytest.raises(InfrastructureError, match=permission) as error:
        attach(**settings)
    assert [rule["is_enabled"] for rule in workspace.store.rules.values()] == ([False] if ignores else [])
    assert ("It is switched off" in str(error.value)) == ignores
    lack(workspace, ignores=ignores)
    attach(**settings)
    rule = only(workspace.store.rules)
    assert (rule["is_enabled"], rule[RETENTION], bool(rule["spend_limit"])) == (True, False, bool(settings))


def test_trying_again_without_the_permission_never_switches_it_on(workspace, attach):
    lack(workspace, CONFIGURE_RETENTION, ignores=True)
    for _ in range(2):
        workspace.requests.clear()
        with pytest.raises(InfrastructureError, match=CONFIGURE_RETENTION):
            attach()
    assert [each.body["is_enabled"] for each in workspace.requests if each.is_write and "rules" in each.path] == [False]


@BOTH_SERVERS
def test_an_editor_may_approve_extended_retention(workspace, attach, ignores):
    lack(workspace, CONFIGURE_RETENTION, MANAGE, ignores=ignores)
    for rate in (0.5, 0.1):
        attach(extend_retention=True, sampling_rate=rate)
        rule = only(workspace.store.rules)
        assert (rule["is_enabled"], rule[RETENTION], rule["sampling_rate"]) == (True, True, rate)


@BOTH_SERVERS
def test_a_project_that_extends_retention_anyway_keeps_its_rule(workspace, api, attach, ignores):
    workspace.store.projects[workspace.project]["trace_tier"] = "longlived"
    lack(workspace, ignores=ignores)
    for rate in (0.5, 0.1):
        attach(sampling_rate=rate)
        assert rules.differences(only(rules.list_rules(api)), plan_of(api, sampling_rate=rate).settings) == {}


def test_a_target_keeps_its_stored_form():
    assert set(Target(kind="project", id="1", name="shop").model_dump()) == {"kind", "id", "name", "started"}


@BOTH_SERVERS
def test_a_live_rule_that_cannot_be_given_its_limit_is_switched_off(workspace, attach, ignores):
    attach()
    lack(workspace, CONFIGURE_RETENTION, MANAGE, ignores=ignores)
    with pytest.raises(InfrastructureError, match=MANAGE) as error:
        attach(weekly_limit=5)
    assert "It is switched off" in str(error.value) and not only(workspace.store.rules)["is_enabled"]


def test_a_refused_change_of_rate_leaves_a_sound_rule_alone(workspace, attach):
    attach()
    before = dict(only(workspace.store.rules))
    lack(workspace, CONFIGURE_RETENTION, ignores=False)
    with pytest.raises(InfrastructureError, match=f"{CONFIGURE_RETENTION}.*stays as it was"):
        attach(sampling_rate=0.1)
    assert only(workspace.store.rules) == before


@pytest.mark.parametrize("ignored", [{"sampling_rate": 1}, {"filter": None}])
def test_any_setting_that_comes_back_changed_switches_the_rule_off(workspace, attach, ignored):
    def intercept(request, serve):
        if request.is_write and "rules" in request.path:
            request.body |= ignored
        return serve()

    workspace.intercept = intercept
    with pytest.raises(InfrastructureError, match=f"{only(list(ignored))} is .*It is switched off") as error:
        attach(filter=ROOTS_ONLY)
    assert not only(workspace.store.rules)["is_enabled"] and "permission" not in str(error.value)


@pytest.mark.parametrize("status", [200, 403, 503])
def test_a_rule_that_stays_on_is_said_to_be_on(workspace, attach, status):
    lack(workspace, CONFIGURE_RETENTION, ignores=True)
    workspace.intercept = lambda request, serve: Response(status, {}) if request.method == "PATCH" else serve()
    with pytest.raises(InfrastructureError, match="it is STILL ON") as error:
        attach()
    assert only(workspace.store.rules)["id"] in str(error.value) and "It is switched off" not in str(error.value)


def test_a_switching_off_that_cannot_be_checked_is_not_claimed(workspace, attach):
    def intercept(_, serve):
        return None if any(request.method == "PATCH" for request in workspace.requests) else serve()

    lack(workspace, CONFIGURE_RETENTION, ignores=True)
    workspace.intercept = intercept
    with pytest.raises(InfrastructureError, match="MAY STILL BE ON"):
        attach()


@pytest.mark.parametrize("route", ["upload", "resume", "new chat"])
def test_once_the_permission_is_granted_the_rule_is_as_first_approved(workspace, api, cli, route):
    chat = ["chat", "--script", script(), "--yes"]
    first, again = {
        "upload": (UPLOAD, [*UPLOAD, "--replace"]),
        "resume": (chat, [*chat, "--resume"]),
        "new chat": (chat, chat),
    }[route]
    lack(workspace, CONFIGURE_RETENTION, ignores=True)
    ran = cli(*first)
    assert ran.code == 3 and CONFIGURE_RETENTION in ran.text
    lack(workspace, ignores=True)
    assert cli(*again).code == 0
    rule = only(workspace.store.rules)
    assert (rule["is_enabled"], rule[RETENTION]) == (True, False)
    rule["is_enabled"] = False  # this time by its owner, whose choice stands
    assert not rules.standing_settings(only(rules.list_rules(api)))["enabled"]


# Rate limits


class FakeClock:
    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(workspace, monkeypatch):
    """The real delays, in time that passes only while the client waits."""
    fake = FakeClock()
    monkeypatch.setattr(api_module, "FIRST_DELAY_SECONDS", REAL_FIRST_DELAY)
    for module in ("tenacity", "tenacity.nap"):
        monkeypatch.setattr(f"{module}.time", fake)
    return fake


@pytest.mark.parametrize("retry_after", [None, "0", "1", "60", "Mon, 04 Jan 2027 12:00:00 GMT"])
def test_a_full_minute_of_429s_is_ridden_out(workspace, api, attach, clock, retry_after):
    headers = {"Content-Type": "text/html"} | ({"Retry-After": retry_after} if retry_after else {})
    refusal, heard = Response(429, b"<html>Too Many Requests</html>", headers), []
    workspace.intercept = lambda request, serve: refusal if request.is_write and clock.now < 61 else serve()
    with progress.listening(heard.append):
        attach()
    assert len(workspace.store.rules) == 1 and 61 <= clock.now <= 120
    assert any("limiting this key's requests; trying again in" in message for message in heard)


def test_one_fault_after_a_rate_limit_does_not_waste_the_wait(workspace, api, clock):
    statuses = [429] * 10 + [502]
    workspace.intercept = lambda _, serve: Response(statuses.pop(0), {}) if statuses else serve()
    assert recent_names(api, "project", 5) == ["shop"]


@pytest.mark.parametrize(
    ("status", "headers", "longest"),
    [(429, {}, 130), (429, {"Retry-After": "3600"}, 0), (503, {}, 10), (501, {}, 0), (401, {}, 0)],
)
def test_a_lasting_fault_ends(workspace, api, clock, status, headers, longest):
    workspace.intercept = lambda *_: Response(status, {}, headers)
    with pytest.raises(InfrastructureError, match=str(status)):
        recent_names(api, "project", 5)
    assert clock.now <= longest


@pytest.mark.parametrize(("gcp_us", "calls", "waited"), [(False, 10, 0), (False, 11, 10), (True, 3, 20)])
def test_the_practice_workspaces_limits_are_ridden_out(workspace, api, clock, gcp_us, calls, waited):
    workspace.rate_limits = RateLimits(gcp_us=gcp_us, clock=clock.monotonic)
    shop = find_target(api, "project", "shop")
    assert [Traffic(api, shop, ROOTS_ONLY)._counted_by_server(datetime(2020, 1, 1)) for _ in range(calls)] == [
        30
    ] * calls
    assert waited <= clock.now <= 2 * waited


# Failures in feedback


@pytest.mark.parametrize(
    ("fields", "values", "errors", "infrastructure"),
    [
        ({"error": True, "comment": "bad reply"}, [], ["bad reply"], []),
        ({"error": True, "score": 0}, [], ["no detail was recorded"], []),
        ({"extra": {"error": "Incorrect API key"}}, [], [], ["Incorrect API key"]),
        ({"error": True, "comment": "Request timed out."}, [], [], ["Request timed out."]),
        ({"comment": "KeyError('x')"}, [], ["KeyError('x')"], []),
        ({"value": "billing", "comment": "The user reports a PaymentError"}, [], [], []),
        ({"comment": "Does not apply"}, [], [], []),
        ({"score": 0, "comment": "It shows a ValueError", "extra": {"error": False}}, [0], [], []),
    ],
)
def test_which_feedback_is_a_failure(workspace, api, attach, fields, values, errors, infrastructure):
    rule_id, since = attach()
    workspace.store.add_feedback(next(iter(workspace.store.runs.values())), key="not-empty", **fields)
    scores = first_scores(api, rule_id, plan_of(api), since=since)
    assert scores.values == values and scores.infrastructure_errors == infrastructure
    assert [message for _, message in scores.errors] == errors


def test_a_crash_in_both_the_log_and_the_feedback_counts_once(workspace, api, attach):
    rule_id, since = attach(sampling_rate=1)
    [run_id] = workspace.store.add_runs(workspace.project, [{"outputs": {"answer": 1}}])
    assert only(workspace.store.feedback)["extra"] == {"error": True}
    assert only(first_scores(api, rule_id, plan_of(api), since=since).errors)[0] == run_id


# Agents


@pytest.mark.parametrize(
    ("environment", "dotenv", "project"),
    [
        ({"AGENT_ID": "help", "AGENT_ENVIRONMENT": "STAGING"}, {}, "agent:help/staging"),
        ({"AGENT_ID": "help"}, {"AGENT_ENVIRONMENT": "local", "PROJECT": "shop"}, "agent:help/local"),
        ({"PROJECT": "shop"}, {"AGENT_ID": "help", "AGENT_ENVIRONMENT": "local"}, "shop"),
        ({"PROJECT": "shop", "AGENT_ID": "help", "AGENT_ENVIRONMENT": "local"}, {}, "shop"),
        ({"AGENT_ENVIRONMENT": "local"}, {}, None),
    ],
)
def test_the_default_project(monkeypatch, environment, dotenv, project):
    for name, value in environment.items():
        monkeypatch.setenv(f"LANGSMITH_{name}", value)
    write(".env", "".join(f"LANGSMITH_{name}={value}\n" for name, value in dotenv.items()))
    assert Settings.load().project == project


def test_an_agents_environment_serves_as_the_project(workspace, api, cli, monkeypatch):
    store = workspace.store
    production, staging = store.add_agent("help", "production"), store.add_agent("help", "staging")
    store.add_runs(production, shop_runs(25))
    monkeypatch.setenv("LANGSMITH_AGENT_ID", "help")
    monkeypatch.setenv("LANGSMITH_AGENT_ENVIRONMENT", "production")
    assert cli("inspect", "--json").json["root_runs"] == 25
    advance(Conversation.start(), project="")
    assert only(store.rules)["session_id"] == production
    assert only(yaml.safe_load(Path("evaluators/rules.yaml").read_text()))["project"] == "agent:help/production"
    assert cli("apply", "evaluators", "--yes").code == 0 and len(store.rules) == 1
    assert (
        "help-staging" in recent_names(api, "project", 5) and find_target(api, "project", "help-staging").id == staging
    )


@pytest.mark.parametrize(
    ("address", "version", "cause"),
    [
        ("agent:help/", (0, 18), "Set LANGSMITH_AGENT_ID and LANGSMITH_AGENT_ENVIRONMENT"),
        ("agent:help/prod", (0, 18), "local, development, staging, production"),
        ("agent:other/production", (0, 18), "no agent 'other'"),
        ("agent:help/production", (0, 17), "before 0.18"),
    ],
)
def test_an_agent_that_cannot_be_found(workspace, api, address, version, cause):
    workspace.store.add_agent("help", "production")
    workspace.store.version = version
    with pytest.raises(BadInput, match=cause):
        find_target(api, "project", address)
