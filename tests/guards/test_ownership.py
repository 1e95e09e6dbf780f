"""What someone else made or edited in LangSmith is not overwritten, by any route."""

from copy import deepcopy

import pytest
import yaml
from support import NOT_EMPTY, ON_TOPIC, advance, only, script, write, writes

from evalsmith.api import BadInput, Conversation
from evalsmith.frontends.terminal.screen import Screen

REVISED = NOT_EMPTY.replace("checked", "looked")
CODE, JUDGE = "checks/not-empty.py", "checks/on-topic.yaml"
ROUTES = ["chat", "upload", "replace", "apply"]


@pytest.fixture
def send(workspace, cli):
    """Sends a file to the project by one route, and forgets the requests before it."""
    write(CODE, NOT_EMPTY)
    write(JUDGE, ON_TOPIC)

    def send(route, file=CODE):
        entry = {"file": file.removeprefix("checks/"), "project": "shop", "sampling_rate": 0.25}
        write("checks/rules.yaml", yaml.safe_dump([entry]))
        upload = ["upload", file, "--project", "shop", "--sampling-rate", "0.25"]
        commands = {
            "chat": ["chat", "--script", script(choice=file, backtest="no")],
            "upload": upload,
            "replace": [*upload, "--replace"],
            "apply": ["apply", "checks"],
        }
        workspace.requests.clear()
        return cli(*commands[route], "--yes")

    return send


def add_their_prompt(store):
    commit = {"commit_hash": "a" * 64, "manifest": {}}
    store.repos["on-topic"] = store.record(repo_handle="on-topic", description="Production's prompt", commits=[commit])


def hosted_code(store):
    return only(store.evaluators)["code_evaluator"]


@pytest.mark.parametrize("route", ROUTES)
def test_a_prompt_that_serves_something_else_gets_no_commit(workspace, send, route):
    add_their_prompt(workspace.store)
    ran = send(route, JUDGE)
    assert (ran.code, writes(workspace)) == (2, [])
    assert "serves something else" in ran.text


def test_a_persons_judge_takes_another_name_and_dropping_it_leaves_their_prompt(workspace, send):
    add_their_prompt(workspace.store)
    before = deepcopy(workspace.store.repos)
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=JUDGE, backtest="no")
    assert only(workspace.store.evaluators)["llm_evaluator"]["prompt_repo_handle"] == "on-topic-2"
    advance(conversation, review="drop", approve_remove="yes", another="no")
    assert (workspace.store.repos, workspace.store.evaluators, workspace.store.rules) == (before, {}, {})


def test_a_prompt_of_another_tools_judge_may_be_replaced_with_that_judge(workspace, send):
    send("upload", JUDGE)
    workspace.store.repos["on-topic"]["description"] = "Made elsewhere"
    write(JUDGE, ON_TOPIC.replace("addresses", "answers"))
    assert send("replace", JUDGE).code == 0
    assert len(workspace.store.repos["on-topic"]["commits"]) == 2


@pytest.mark.parametrize("route", ["chat", "upload"])
def test_a_live_evaluator_is_not_overwritten_unasked(workspace, send, route):
    send("upload")
    write(CODE, REVISED)
    ran = send(route)
    assert (ran.code, writes(workspace)) == (2, [])
    assert "is taken" in ran.text


def test_chat_reuses_an_identical_evaluator_unless_another_project_shares_it(workspace, send):
    store = workspace.store
    send("upload")
    assert (send("chat").code, writes(workspace)) == (0, [])
    store.rules["other"] = only(store.rules) | {"id": "other", "session_id": store.add_project("staging")}
    assert (send("chat").code, writes(workspace)) == (2, [])


def test_dropping_a_reused_evaluator_leaves_it_live(workspace, send):
    send("upload")
    workspace.requests.clear()
    advance(Conversation.start("shop"), choice=CODE, backtest="no", review="drop", approve_remove="yes", another="no")
    assert writes(workspace) == []


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("mark", "evaluators"), [("ours", 1), ("none", 2), ("another project's", 2)])
def test_only_our_own_leftover_is_taken_over(workspace, send, route, mark, evaluators):
    send("upload")
    workspace.store.rules.clear()
    leftover = only(workspace.store.evaluators)
    marks = {"ours": leftover["metadata"], "none": {}, "another project's": {"evalsmith_target": "elsewhere"}}
    leftover["metadata"] = marks[mark]
    write(CODE, REVISED)
    assert send(route).code == 0
    codes = [hosted["code_evaluator"]["code"] for hosted in workspace.store.evaluators.values()]
    assert codes == [NOT_EMPTY, REVISED][-evaluators:]


@pytest.mark.parametrize("route", ["replace", "apply"])
@pytest.mark.parametrize("obstacle", ["several rules", "between code and judge", "written into the rule"])
def test_a_name_that_cannot_be_replaced_safely(workspace, send, route, obstacle):
    send("upload")
    rule, file = only(workspace.store.rules), CODE
    if obstacle == "several rules":
        workspace.store.rules["second"] = rule | {"id": "second"}
    elif obstacle == "between code and judge":
        file = write(JUDGE, ON_TOPIC.replace("on-topic", "not-empty"))
    else:
        rule.update(evaluator_id=None, code_evaluators=[{"code": REVISED, "language": "python"}])
        workspace.store.evaluators.clear()
    ran = send(route, file)
    assert (ran.code, writes(workspace)) == (2, [])
    assert obstacle in ran.text


@pytest.mark.parametrize("route", ["replace", "apply"])
def test_an_edit_made_while_a_command_asks_is_kept(workspace, send, monkeypatch, route):
    def edit_then_agree(*_, **__):
        hosted_code(workspace.store)["code"] += "# theirs\n"
        return True

    send("upload")
    write(CODE, REVISED)
    monkeypatch.setattr(Screen, "confirm", edit_then_agree)
    ran = send(route)
    assert (ran.code, writes(workspace)) == (2, [])
    assert "edited in LangSmith meanwhile" in ran.text


def test_an_edit_made_while_a_chat_asks_is_kept(workspace, send):
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=CODE, backtest="no")
    advance(conversation, "approve_config", review="revise", revision=write("revised.py", REVISED))
    hosted_code(workspace.store)["code"] += "# theirs\n"
    workspace.requests.clear()
    with pytest.raises(BadInput, match="edited in LangSmith meanwhile"):
        conversation.answer("yes")
    assert writes(workspace) == []


def test_an_update_keeps_others_metadata_and_counts_its_version(workspace, send):
    send("upload")
    only(workspace.store.evaluators)["metadata"]["team"] = "search"
    write(CODE, REVISED)
    assert "edited in LangSmith" not in send("replace").text
    metadata = only(workspace.store.evaluators)["metadata"]
    assert (metadata["team"], metadata["version"]) == ("search", 2)


@pytest.mark.parametrize("route", ["replace", "apply"])
def test_another_tools_evaluator_is_found_by_its_rules_name(workspace, send, route):
    send("upload")
    only(workspace.store.evaluators).update(name="Named by LangSmith", metadata={})
    write(CODE, REVISED)
    assert send(route).code == 0
    assert (hosted_code(workspace.store)["code"], len(workspace.store.rules)) == (REVISED, 1)


@pytest.mark.parametrize("is_marked", [True, False])
def test_another_projects_identical_evaluator_is_not_adopted(workspace, send, is_marked):
    send("upload")
    staging, theirs = workspace.store.add_project("staging"), only(workspace.store.evaluators)
    only(workspace.store.rules)["session_id"] = staging
    theirs["metadata"] = {"evalsmith_target": staging} if is_marked else {}
    assert send("upload").code == 0
    assert len({rule["evaluator_id"] for rule in workspace.store.rules.values()}) == 2


def test_other_names_on_the_project_are_neither_taken_over_nor_counted_as_sharing(workspace, send):
    for name in ("a-check", "z-check"):
        assert send("upload", write(f"checks/{name}.py", NOT_EMPTY.replace("not-empty", name))).code == 0
    send("upload")
    write(CODE, REVISED)
    assert send("apply").code == 0
    assert ["looked" in each["code_evaluator"]["code"] for each in workspace.store.evaluators.values()] == [0, 0, 1]


def test_choosing_extended_retention_keeps_our_mark_on_the_evaluator(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_attach", backtest="no")
    before = dict(only(workspace.store.evaluators)["metadata"])
    conversation.answer("extend retention")
    conversation.answer("yes")
    assert only(workspace.store.evaluators)["metadata"].items() > before.items()


def test_dropping_one_evaluator_leaves_the_one_before_it(workspace, send):
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=CODE, backtest="no")
    conversation.answer("next")
    turn = advance(conversation, choice=JUDGE, backtest="no", review="drop", approve_remove="yes", another="no")
    assert only(turn.evaluators).id == only(workspace.store.evaluators)["id"]
    assert only(workspace.store.rules)["display_name"] == "not-empty"
