import os
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, advance, only, shop_runs, write, writes
from test_faults import FAULTS, fail_each_write_once

from evalsmith.conversation import Conversation
from evalsmith.errors import BadInput
from evalsmith.frontends.terminal.screen import Screen
from evalsmith.manage.applying import of_folder
from evalsmith.manage.folder_mark import mark_of
from evalsmith.manage.plan import NotApproved
from evalsmith.manage.switch_plan import SwitchPlan
from evalsmith.manage.unlisted import find_unlisted, prune
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api
from evalsmith.workspace.evaluators import FOLDER, WRITER
from evalsmith.workspace.targets import find_target

APPLY, CHECK = ["apply", "checks", "--yes"], ["apply", "checks", "--check"]
JUDGE = {"file": "judge.yaml"}


@pytest.fixture(autouse=True)
def folder(workspace):
    workspace.staging = workspace.store.add_project("staging")
    workspace.store.add_runs(workspace.staging, shop_runs())
    write("checks/mine.py", NOT_EMPTY)
    write("checks/judge.yaml", ON_TOPIC)


def rules(*entries):
    usual = {"file": "mine.py", "project": "shop", "sampling_rate": 0.5}
    write("checks/rules.yaml", yaml.safe_dump([usual | entry for entry in entries]))


def commit(when=None, author="a@example.com"):
    dated = os.environ | ({"GIT_COMMITTER_DATE": when} if when else {})
    for command in ("init", f"config user.email {author}", "config user.name A", "add checks", "commit -m change"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True, env=dated)


def names(workspace):
    return sorted(rule["display_name"] for rule in workspace.store.rules.values())


def test_check_fails_on_each_kind_of_difference_and_writes_nothing(workspace, cli):
    rules({}, JUDGE)
    assert cli(*CHECK).code == 1 and not writes(workspace)
    assert cli(*APPLY).code == cli(*CHECK).code == 0
    workspace.requests.clear()
    for entries in (
        [{"sampling_rate": 0.1}, JUDGE],
        [{"enabled": False}, JUDGE],
        [{"better": "lower"}, JUDGE],
        [{}],
        [],
    ):
        rules(*entries)
        ran = cli(*CHECK, "--prune", "--yes")
        assert (ran.code, writes(workspace)) == (1, []) and "already matches" not in ran.text


def test_prune_removes_only_what_was_this_folders(workspace, cli):
    rules({}, JUDGE, {"name": "theirs"}, {"name": "shared"}, {"name": "elsewhere", "project": "staging"})
    cli(*APPLY)
    hosted = {each["name"]: each for each in workspace.store.evaluators.values()}
    hosted["theirs"]["metadata"] = {}
    shared = next(rule for rule in workspace.store.rules.values() if rule["display_name"] == "shared")
    workspace.store.rules["other"] = shared | {"id": "other", "session_id": workspace.staging}
    before = names(workspace)
    rules({})
    ran = cli(*APPLY)
    assert "on-topic is live" in ran.text and "elsewhere is live" in ran.text and "already matches" not in ran.text
    assert (cli("apply", "checks", "--prune").code, cli(*APPLY, "--prune", "--dry-run").code) == (2, 0)
    for broken in ("", "[]", "- file: [", "- {file: gone.py, project: shop, sampling_rate: 1}"):
        write("checks/rules.yaml", broken)
        assert cli(*APPLY, "--prune").code == 2
    write("checks/rules.yaml", "[]")
    assert "lists nothing, which may be a mistake" in cli(*APPLY, "--prune").text
    assert names(workspace) == before
    rules({})
    assert cli(*APPLY, "--prune").code == cli(*CHECK).code == 0
    left = ["elsewhere", "not-empty", "shared", "theirs"]
    assert names(workspace) == left == sorted(each["name"] for each in workspace.store.evaluators.values())


def test_nothing_is_pruned_when_its_replacement_fails(workspace, cli):
    rules({})
    cli(*APPLY)
    write("checks/broken.py", "def perform_eval(run):\n    return {'key': 'b', 'score': 1 / 0}")
    rules({"file": "broken.py"})
    assert (cli(*APPLY, "--prune").code, names(workspace)) == (1, ["not-empty"])


@pytest.mark.parametrize("entry", [{}, JUDGE])
def test_a_new_name_is_called_a_rename_and_keeps_a_pause(workspace, cli, entry):
    rules(entry)
    cli(*APPLY)
    only(workspace.store.rules)["is_enabled"] = False
    rules(entry | {"name": "better"})
    assert "better is the same evaluator renamed" in cli("apply", "checks", "--dry-run").text
    cli(*APPLY, "--prune")
    assert (names(workspace), only(workspace.store.rules)["is_enabled"]) == (["better"], False)


def test_a_pause_outlasts_every_change_but_enabled_yes(workspace, cli):
    rules({})
    cli(*APPLY)
    rule = only(workspace.store.rules)
    rule["is_enabled"] = False
    assert cli(*CHECK).code == 0
    write("checks/mine.py", NOT_EMPTY.replace("checked", "looked")), rules({"sampling_rate": 0.2})
    assert "stays paused" in cli(*APPLY).text and (rule["sampling_rate"], rule["is_enabled"]) == (0.2, False)
    cli("upload", "checks/mine.py", "--project", "shop", "--sampling-rate", "0.3", "--replace", "--yes")
    assert (rule["sampling_rate"], rule["is_enabled"]) == (0.3, False)
    rules({"enabled": "yes"})
    assert cli(*APPLY).code == 0 and rule["is_enabled"]


def test_a_pause_made_while_an_approval_waits_is_kept(workspace, cli):
    rules({})
    cli(*APPLY)
    rules({"sampling_rate": 0.2})
    rollout, rule = only(of_folder(Settings.load(), Path("checks"), dry_run=False)), only(workspace.store.rules)
    rule["is_enabled"] = False
    rollout.write(rollout.plan)
    assert (rule["sampling_rate"], rule["is_enabled"]) == (0.2, False)


def test_enabled_no_pauses_an_evaluator_that_would_fail_its_test(workspace, cli):
    rules({})
    cli(*APPLY)
    write("checks/mine.cases.yaml", "- {expect: pass, inputs: {question: Hi}, outputs: {answer: ''}}")
    assert cli(*APPLY).code == 1
    rules({"enabled": "no"})
    assert cli(*APPLY).code == cli(*CHECK).code == 0 and not only(workspace.store.rules)["is_enabled"]


@pytest.mark.parametrize("paused_since", [False, True])
def test_a_rule_that_we_switched_off_is_resumed_unless_someone_has_touched_it(workspace, cli, paused_since):
    def ignore_the_rate(request, serve):
        if request.method == "POST" and request.path.endswith("/runs/rules"):
            request.body["sampling_rate"] = 1
        return serve()

    rules({})
    workspace.intercept = ignore_the_rate
    assert cli(*APPLY).code == 3
    rule = only(workspace.store.rules)
    if paused_since:
        rule["updated_at"] = "2099-01-01T00:00:00Z"
    assert (cli(*APPLY).code, rule["is_enabled"], rule["sampling_rate"]) == (0, not paused_since, 0.5)


def test_an_unchanged_judge_is_held_to_its_cases_and_cached_verdicts_are_free(workspace, cli, model):
    case = "- {expect: pass, inputs: {question: When}, outputs: {answer: Friday}}\n"
    rules(JUDGE), write("checks/judge.cases.yaml", case)
    assert cli(*APPLY).code == 0
    model.requests.clear()
    assert (cli(*CHECK).code, model.requests) == (0, [])
    write("checks/judge.cases.yaml", case + case.replace("Friday", "Monday"))
    ran = cli(*APPLY)
    assert ran.code == 1 and "unchanged" in ran.err


def test_a_queue_is_routed_pulled_and_removed_with_its_evaluator(workspace, cli):
    rules({"queue": "Review"})
    assert cli("apply", "checks", "--dry-run").code == 0 and not writes(workspace)
    assert cli(*APPLY).code == cli(*CHECK).code == 0 and len(workspace.store.rules) == 2
    upload = ["upload", "checks/judge.yaml", "--project", "shop", "--sampling-rate", "1", "--queue", "Review", "--yes"]
    assert cli(*upload).code == 0 and len(workspace.store.rules) == 4
    assert cli("pull", "pulled").code == cli("apply", "pulled", "--check").code == 0
    assert [entry["queue"] for entry in yaml.safe_load(Path("pulled/rules.yaml").read_text())] == ["Review"] * 2
    rules({"queue": "Another"}, JUDGE | {"sampling_rate": 1})
    assert cli(*CHECK).code == 1
    rules({"queue": "Review"}, JUDGE | {"sampling_rate": 1}), commit()
    rules({})
    assert cli(*APPLY, "--prune").code == 0 and len(workspace.store.rules) == 2
    assert cli("delete", "not-empty", "--yes").code == 0 and not workspace.store.rules


@pytest.mark.parametrize("fault", FAULTS)
def test_switching_routing_and_pruning_ride_out_a_fault_on_every_write(workspace, cli, monkeypatch, fault):
    rules({}, JUDGE)
    cli(*APPLY)
    hit, api = fail_each_write_once(workspace, monkeypatch, fault), Api(Settings.load())
    rules({}, JUDGE | {"queue": "Review"})
    assert (cli(*APPLY).code, len(workspace.store.rules)) == (0, 3)
    hit.clear()
    rules({"enabled": False})
    assert (cli(*APPLY, "--prune").code, len(hit), len(workspace.store.evaluators)) == (0, 4, 1)
    rule = only(workspace.store.rules)
    plan = SwitchPlan.of(api, find_target(api, "project", "shop"), rule["id"], enabled=True)
    with pytest.raises(NotApproved):
        plan.write(api, None)
    assert not rule["is_enabled"]
    hit.clear()
    plan.write(api, plan.fingerprint)
    assert hit and rule["is_enabled"] and rule["sampling_rate"] == 0.5


def test_two_folders_on_one_project_neither_prune_nor_fail_over_each_others_evaluators(workspace, cli):
    write("billing/mine.py", NOT_EMPTY)
    write("billing/rules.yaml", "- {file: mine.py, name: billed, project: shop, sampling_rate: 1}")
    assert cli("apply", "billing", "--yes").code == 0
    write("billing/mine.py", NOT_EMPTY.replace("checked", "looked"))
    assert cli("apply", "billing", "--yes").code == 0
    advance(Conversation.start("shop"))
    rules({}, JUDGE)
    assert cli(*APPLY, "--prune").code == cli(*CHECK).code == cli("apply", "billing", "--check").code == 0
    assert names(workspace) == ["billed", "has-answer", "not-empty", "on-topic"]
    rules({})
    Path("checks").rename("moved")
    assert cli("apply", "moved", "--prune", "--yes").code == 0
    assert names(workspace) == ["billed", "has-answer", "not-empty"]


def test_a_folder_has_one_mark_in_every_clone_and_another_in_another_repository():
    def mark_in(clone, origin, folder="evaluators"):
        write(f"{clone}/{folder}/rules.yaml", "")
        for command in (["init", "-q"], ["remote", "add", "origin", origin]):
            subprocess.run(["git", *command], cwd=clone, check=True)
        return mark_of(Path(clone, folder))

    mark = mark_in("laptop", "git@example.com:Acme/shop.git")
    assert mark == mark_in("ci", "https://token@example.com/acme/shop")
    assert mark != mark_in("other", "https://example.com/acme/billing")
    assert mark != mark_in("deeper", "https://example.com/acme/shop", "billing/evaluators")


def hosted_as(workspace, name):
    return only([each for each in workspace.store.evaluators.values() if each["name"] == name])


def as_by_the_first_release(workspace):
    for hosted in workspace.store.evaluators.values():
        del hosted["metadata"][FOLDER], hosted["metadata"][WRITER]


def test_an_upload_that_was_never_listed_is_pruned_only_by_a_person_and_can_be_brought_back(workspace, cli):
    rules({})
    cli(*APPLY)
    cli("upload", "checks/judge.yaml", "--project", "shop", "--sampling-rate", "0.3", "--queue", "Review", "--yes")
    before = names(workspace)
    assert "it was uploaded" in cli(*APPLY, "--prune").text and cli(*CHECK).code == 1
    assert names(workspace) == before
    with patch.multiple(Screen, is_interactive=True, _read_keys=lambda *_: "yes"):
        assert "Take care with on-topic" in cli("apply", "checks", "--prune").text
    assert names(workspace) == ["not-empty"]
    copy = only(list(Path(".evalsmith/pruned").iterdir()))
    assert cli("apply", str(copy), "--yes").code == 0 and names(workspace) == before
    assert 0.3 in [rule["sampling_rate"] for rule in workspace.store.rules.values()]


@pytest.mark.parametrize(("author", "left"), [("a@example.com", 1), ("b@example.com", 2)])
def test_what_a_chat_listed_is_pruned_from_its_own_working_copy_and_not_from_a_teammates(workspace, cli, author, left):
    commit()
    advance(Conversation.start("shop"))
    shutil.rmtree("evaluators")
    rules({}), commit(author=author), Path("checks").rename("evaluators")
    assert cli("apply", "evaluators", "--prune", "--yes").code == 0 and len(names(workspace)) == left


@pytest.mark.parametrize("entry", [JUDGE, {"file": "other.py"}])
@pytest.mark.parametrize("evidence", ["none", "file", "edited file", "file for staging", "history", "staging's", "old"])
def test_the_first_releases_evaluators_are_pruned_on_evidence_that_they_were_listed(workspace, cli, entry, evidence):
    write("checks/other.py", NOT_EMPTY.replace("not-empty", "second").replace("strip", "lstrip"))
    file = Path("checks", entry["file"])
    if evidence in ("old", "staging's"):
        rules({}, entry | {"project": "shop" if evidence == "old" else "staging"}), commit("2001-01-01T00:00:00Z")
        rules({}), commit("2001-01-02T00:00:00Z" if evidence == "old" else "2090-01-01T00:00:00Z")
    rules({}, entry)
    cli(*APPLY)
    as_by_the_first_release(workspace)
    if evidence == "history":
        commit("2090-01-01T00:00:00Z")
    rules({}, *([entry | {"project": "staging"}] if evidence == "file for staging" else []))
    if evidence == "edited file":
        file.write_text(file.read_text().replace("checked", "looked").replace("rubric: ", "rubric: Well. "))
    elif "file" not in evidence:
        file.unlink()
    if evidence == "history":
        commit("2090-01-02T00:00:00Z")
    row = only(cli(*APPLY, "--prune", "--json").json["unlisted"])
    assert row["pruned"] == (evidence in ("file", "history")) == (row["rule_id"] not in workspace.store.rules)


def test_a_teammates_second_entry_for_a_listed_file_is_not_pruned(workspace, cli):
    rules({}), commit(author="teammate@example.com")
    rules({}, {"name": "unmerged"})
    cli(*APPLY)
    rules({})
    subprocess.run(["git", "config", "user.email", "ci@example.com"], check=True)
    assert "may be a teammate's" in cli(*APPLY, "--prune").text
    assert names(workspace) == ["not-empty", "unmerged"]


def test_another_folders_evaluator_on_another_project_is_not_mentioned(workspace, cli):
    write("billing/mine.py", NOT_EMPTY)
    write("billing/rules.yaml", "- {file: mine.py, name: billed, project: staging, sampling_rate: 1}")
    assert cli("apply", "billing", "--yes").code == 0
    rules({})
    assert "billed" not in cli(*APPLY).text


def test_an_edit_made_in_langsmith_is_not_pruned_unseen(workspace, cli):
    rules({}, JUDGE)
    cli(*APPLY)
    rules(JUDGE)
    api, folder = Api(Settings.load()), Path("checks").resolve()
    shown = only(find_unlisted(api, folder, of_folder(api.settings, folder, dry_run=False)))
    workspace.store.rules[shown.rule_id]["webhooks"] = [{"url": "http://127.0.0.1/unused"}]
    with pytest.raises(BadInput, match="changed in LangSmith meanwhile"):
        prune(api, shown)
    workspace.store.rules[shown.rule_id]["webhooks"] = None
    hosted_as(workspace, "not-empty")["code_evaluator"]["code"] += "# theirs"
    with pytest.raises(BadInput, match="changed in LangSmith meanwhile"):
        prune(api, shown)
    assert "edited in LangSmith" in cli(*APPLY, "--prune").text and len(names(workspace)) == 2


@pytest.mark.parametrize(("was_listed", "left"), [(True, ["better"]), (False, ["better", "not-empty"])])
def test_a_moved_folder_that_renames_its_only_evaluator_prunes_it_on_evidence(workspace, cli, was_listed, left):
    rules({})
    shutil.move("checks", "first")
    cli("apply", "first", "--yes")
    shutil.move("first", "checks")
    if was_listed:
        commit()
    rules({"name": "better"})
    ran = cli(*APPLY, "--prune")
    assert names(workspace) == left and "another folder" not in ran.text
