import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from chats import GOAL, add_chat
from support import NOT_EMPTY, ON_TOPIC, only, shop_runs, write, writes

from evalsmith.backtest.choices import fitted
from evalsmith.errors import BadInput
from evalsmith.evaluators import rules_file
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.manifest import constructor, write_manifest
from evalsmith.evaluators.providers import PROVIDERS
from evalsmith.manage.pulling import evaluator_of
from evalsmith.practice import sample_app
from evalsmith.settings import DEFAULT_MODEL, Settings
from evalsmith.sources import open_source
from evalsmith.workspace.api import Api
from evalsmith.workspace.prompts import ensure_commit

STORED = Path(__file__).parents[1] / "stored/2/pulled"
BY_METRIC = "def perform_eval(run):\r\n    return {'Long enough': len(str(run['outputs'])) > 20}\r\n"
SCRIPT = "function performEval(run) { return { terse: true }; }"
SCHEMA = {
    "title": "grade",
    "type": "object",
    "properties": {"reasoning": {"type": "string"}, "relevance": {"type": "integer", "minimum": 1, "maximum": 5}},
}


def add_rule(workspace, name, **fields):
    """As another tool would."""
    body = {"display_name": name, "sampling_rate": 0.5} | fields
    if "dataset_id" not in body:
        body.setdefault("session_id", workspace.project)
    return Api(Settings.load()).send("POST", "/api/v1/runs/rules", body)


def code(text, language="python"):
    return {"code_evaluators": [{"code": text, "language": language}]}


def judge(**changes):
    structured = {
        "prompt": [["system", "Be fair: no\n"], ["human", "  Is {answer} relevant? Reply as {{json}}.  \n"]],
        "template_format": "f-string",
        "schema": SCHEMA,
        "variable_mapping": {"answer": "output.answer"},
        "model": PROVIDERS["openai"].model(DEFAULT_MODEL),
    }
    return {"evaluators": [{"structured": structured | changes}]}


def fill(workspace):
    staging = workspace.store.add_project("no: staging #1")
    workspace.store.add_runs(staging, shop_runs())
    dataset = Api(Settings.load()).send("POST", "/api/v1/datasets", {"name": "golden"})
    shared = add_rule(workspace, "Long enough?", **code(BY_METRIC), sampling_rate=1 / 3)
    add_rule(workspace, "on staging", evaluator_id=shared["evaluator_id"], session_id=staging, is_enabled=False)
    add_rule(workspace, "../../long enough", **code(SCRIPT, "javascript"), filter='eq(run_type, "llm")')
    add_rule(workspace, "rules", **judge(), filter="gt(latency, 1)", spend_limit={"limit_usd": 3, "window": "weekly"})
    add_rule(workspace, "Answer Relevance", **judge(), extend_evaluator_trace_retention=False)
    add_rule(workspace, "not-empty", **code(NOT_EMPTY), dataset_id=dataset["id"], sampling_rate=1)
    thread = judge(variable_mapping={"answer": "all_messages"})
    add_rule(workspace, "対話", **thread, group_by="thread_id")


def contents(folder="pulled"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def entries():
    return {entry["name"]: entry for entry in yaml.safe_load(Path("pulled/rules.yaml").read_text())}


def assert_matches(workspace, cli):
    workspace.requests.clear()
    before, checked = contents(), cli("apply", "pulled", "--check")
    assert checked.code == 0, checked.text
    assert cli("apply", "pulled", "--prune", "--yes").code == cli("pull", "pulled").code == 0
    assert (writes(workspace), contents()) == ([], before)


def test_what_other_tools_made_is_pulled_so_that_apply_changes_nothing(workspace, cli):
    fill(workspace)
    assert cli("pull", "pulled", "--json").json["unexpressed"] == []
    assert len(yaml.safe_load(Path("pulled/rules.yaml").read_text())) == len(workspace.store.rules)
    expected = "answer-relevance.yaml evaluator.yaml long-enough-2.js long-enough.py not-empty.py rules-2.yaml"
    assert sorted(contents()) == [*expected.split(), "rules.yaml"]
    assert_matches(workspace, cli)


def test_a_stored_pulled_folder_still_matches_and_its_other_keys_are_read(workspace, cli):
    fill(workspace)
    shutil.copytree(STORED / "folder", "pulled")
    assert_matches(workspace, cli)
    read = [(e.enabled, e.queue, e.verbatim, e.exact_filter) for e in rules_file.read_rules(STORED / "keys.yaml")]
    assert read == [(True, "Needs review", None, None), (False, None, True, True)]


@pytest.mark.parametrize(
    "text",
    [
        ON_TOPIC,
        GOAL,
        ON_TOPIC.replace("The reply addresses the question.", "'{reply} fits {question}, as in {{ \"a\": 1 }}'"),
        ON_TOPIC.replace("bool", "int\nrange: [0, 9]\nbetter: lower\npass_at: 3"),
        ON_TOPIC.replace("bool", "category\ncategories: ['no', '1']\nfailing: ['no']"),
    ],
)
def test_a_judge_of_ours_comes_back_as_its_rubric(workspace, cli, text):
    add_chat(workspace)
    project = "chat" if text == GOAL else "shop"
    assert cli("upload", write("j.yaml", text), "--project", project, "--sampling-rate", "1", "--yes").code == 0
    cli("pull", "pulled")
    pulled, written = yaml.safe_load(Path("pulled", only(entries())["file"]).read_text()), yaml.safe_load(text)
    assert pulled.items() >= written.items() and "verbatim" not in pulled
    assert_matches(workspace, cli)


def test_ready_made_code_is_not_taken_for_a_secret(workspace, cli):
    sample_app.fill(workspace)
    source = open_source(Settings.load(), "support-bot", None, None)
    for name in (name for name, entry in BY_NAME.items() if not entry.needs_a_model):
        with suppress(BadInput):  # these runs lack what it reads
            add_rule(workspace, name, **code(fitted(name, source, None)[0].source))
    assert cli("pull", "pulled", "--json").json["unexpressed"] == []
    assert len(entries()) > 5 and not any("verbatim" in entry for entry in entries().values())


def test_an_edited_verbatim_judge_is_updated_in_place_with_its_own_key(workspace, cli):
    rule = add_rule(workspace, "Answer Relevance", **judge())
    cli("pull", "pulled")
    path = Path("pulled/answer-relevance.yaml")
    path.write_text(path.read_text().replace("relevant?", "helpful?"))
    assert cli("apply", "pulled", "--check").code == 1
    ran = cli("apply", "pulled", "--yes")
    assert ran.code == 0, ran.text
    hosted = only(workspace.store.evaluators)
    assert hosted["id"] == rule["evaluator_id"] and "helpful" in evaluator_of(Api(Settings.load()), hosted).rubric
    assert_matches(workspace, cli)
    path.write_text(path.read_text().replace("score: int", "score: bool"))
    assert "response_schema" in cli("apply", "pulled", "--check").err


@pytest.mark.parametrize("has_placeholder", [False, True])
def test_a_judge_saved_in_the_playground_is_pulled_unless_a_part_would_be_lost(workspace, cli, has_placeholder):
    api = Api(Settings.load())
    prompt = JudgePrompt(messages=[("human", "Grade {{answer}}.")], response_schema=SCHEMA, variables={})
    model = PROVIDERS["openai"].model(DEFAULT_MODEL)
    manifest = write_manifest(prompt, constructor(["RunnableBinding"], bound=model, kwargs={}))
    if has_placeholder:
        manifest["kwargs"]["first"]["kwargs"]["messages"].append(constructor(["MessagesPlaceholder"], name="past"))
    ensure_commit(api, "eval_shop_grade", manifest)
    saved = {"prompt_repo_handle": "eval_shop_grade", "variable_mapping": {"answer": "output.answer"}}
    hosted = api.send("POST", "/api/v1/platform/evaluators", {"name": "Grade", "type": "llm", "llm_evaluator": saved})
    assert only(cli("pull", "pulled", "--json").json["unexpressed" if has_placeholder else "notes"])
    add_rule(workspace, "Grading", evaluator_id=hosted["evaluator"]["id"])
    add_rule(workspace, "not-empty", **code(NOT_EMPTY))
    assert len(cli("pull", "pulled", "--json").json["unexpressed"]) == has_placeholder
    assert ("grade.yaml" in contents(), "grade-2.yaml" in contents()) == (not has_placeholder, False)
    assert_matches(workspace, cli)


def test_an_edit_made_in_langsmith_is_pulled_into_the_judges_own_file(workspace, cli):
    listing = "- {file: mine.yaml, project: shop, sampling_rate: 1}  # ours\n"
    write("pulled/rules.yaml", listing), write("pulled/mine.yaml", "dimension: topic\n" + ON_TOPIC)
    cli("apply", "pulled", "--yes")
    cli("upload", write("new.yaml", ON_TOPIC.replace("addresses", "meets")), "--project", "shop", "--replace", "--yes")
    assert cli("pull", "pulled", "--yes").code == 0 and Path("pulled/rules.yaml").read_text() == listing
    pulled = yaml.safe_load(Path("pulled/mine.yaml").read_text())
    assert (pulled["dimension"], pulled["rubric"]) == ("topic", "The reply meets the question.")
    assert_matches(workspace, cli)


def test_what_cannot_be_expressed_is_named_and_no_secret_reaches_a_file(workspace, cli):
    secret = "sk-proj-Zx81Qw7Lm2Np4Rt6Vb9Ky3Hd5Fg0Js"
    add_rule(workspace, "leaky", **code(f"KEY = '{secret}'\n{NOT_EMPTY}"))
    add_rule(workspace, "hooked", **code(NOT_EMPTY), webhooks=[{"url": workspace.url}])
    add_rule(workspace, "never", **code(NOT_EMPTY), sampling_rate=0)
    add_rule(workspace, "prose", **judge(schema={"properties": {"summary": {"type": "string"}}}))
    add_rule(workspace, "twin", **code(NOT_EMPTY)), add_rule(workspace, "twin", **code(BY_METRIC))
    add_rule(workspace, "deep", **code(NOT_EMPTY), tree_filter='eq(name, "search")')
    ran = cli("pull", "pulled", "--json")
    whys = {each["name"]: each["why"] for each in ran.json["unexpressed"]}
    expected = {"leaky": "key", "hooked": "automation", "never": "rate", "prose": "schema", "twin": "several"}
    assert whys.keys() == expected.keys() and all(word in whys[name] for name, word in expected.items())
    assert "tree filter" in only(ran.json["notes"]) and secret not in ran.text + str(contents())
    assert_matches(workspace, cli)


def test_one_of_ours_that_pull_leaves_out_is_no_difference_and_is_not_pruned(workspace, cli):
    cli("upload", write("mine.py", NOT_EMPTY), "--project", "shop", "--sampling-rate", "1", "--yes")
    only(workspace.store.rules)["sampling_rate"] = 0
    assert cli("pull", "pulled").code == cli("apply", "pulled", "--check").code == 0
    add_rule(workspace, "theirs", **code(BY_METRIC))
    cli("pull", "pulled")
    assert_matches(workspace, cli)


def test_a_persons_files_are_overwritten_only_on_a_yes_and_then_kept(workspace, cli):
    listing = "# ours\n- file: mine.py  # the first\n  project: shop\n  sampling_rate: 50%\n"
    write("pulled/mine.py", NOT_EMPTY), write("pulled/rules.yaml", listing)
    cli("apply", "pulled", "--yes")
    add_rule(workspace, "theirs", **code(BY_METRIC))
    assert cli("pull", "pulled").code == 0 and Path("pulled/rules.yaml").read_text().startswith(listing)
    edited = NOT_EMPTY.replace("checked", "my edit")
    write("pulled/mine.py", edited), write("pulled/mine.labels.csv", "run_id,label\n")
    before = contents()
    assert (cli("pull", "pulled").code, contents()) == (2, before)
    copy = only(cli("pull", "pulled", "--yes", "--json").json["set_aside"])
    assert (Path(copy).read_text(), contents()) == (edited, before | {"mine.py": NOT_EMPTY.encode()})


def test_a_file_that_two_targets_share_is_not_overwritten_for_one(workspace, cli):
    workspace.store.add_runs(workspace.store.add_project("staging"), shop_runs())
    listed = [{"file": "mine.py", "project": project, "sampling_rate": 1} for project in ("shop", "staging")]
    write("pulled/mine.py", NOT_EMPTY), write("pulled/rules.yaml", yaml.safe_dump(listed))
    cli("apply", "pulled", "--yes")
    next(iter(workspace.store.evaluators.values()))["code_evaluator"]["code"] += "# tweaked\n"
    assert cli("pull", "pulled", "--yes").code == 0 and Path("pulled/mine.py").read_text() == NOT_EMPTY
    assert_matches(workspace, cli)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_revision_replaces_its_file_and_keeps_an_unapplied_edit(workspace, cli, is_edited):
    write("evaluators/sub/odd.yml", "dimension: topic\n" + ON_TOPIC)
    write("evaluators/rules.yaml", "- {file: sub/odd.yml, project: shop, sampling_rate: 1, enabled: yes}\n")
    cli("apply", "evaluators", "--yes")
    live, path = evaluator_of(Api(Settings.load()), only(workspace.store.evaluators)), Path("evaluators/sub/odd.yml")
    if is_edited:
        write(path, ON_TOPIC.replace("addresses", "tackles"))
    saved = rules_file.save_revision(Path(), live.with_sentence("Be kind."), "shop", live)
    assert saved.path == path and "Be kind." in path.read_text()
    assert bool(saved.unapplied_edit) == is_edited and (not is_edited or "tackles" in saved.unapplied_edit.read_text())
    rules_file.record(Path(), rules_file.RuleEntry(file=path.name, name="on-topic", project="shop", sampling_rate=0.5))
    entry = only(rules_file.read_rules(Path("evaluators/rules.yaml")))
    assert (entry.file, entry.enabled, entry.sampling_rate) == ("sub/odd.yml", True, 0.5)
    assert len(list(Path("evaluators").rglob("*.y*ml"))) == 2
