import json
from datetime import date

import pytest
from support import CARD, ON_TOPIC, shop_runs, write, writes

from evalsmith.errors import BadInput, InfrastructureError
from evalsmith.evaluators import shutdowns
from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.manifest import constructor, model_name, secrets_named, write_manifest
from evalsmith.evaluators.providers import PROVIDERS
from evalsmith.evaluators.spec import Judge
from evalsmith.practice import graders
from evalsmith.practice.wire import HttpError
from evalsmith.settings import DEFAULT_MODEL, Settings
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.models import choose_model, require_usable
from evalsmith.workspace.targets import Target
from evalsmith.workspace.validation import validate_judge

VARIABLES = {"question": "input.question", "reply": "output.answer"}
PROMPT = JudgePrompt.of(Judge(name="on-topic", rubric="It answers.", score="bool", variables=VARIABLES))
openai_model = PROVIDERS["openai"].model
CURRENT, RETIRED, RETIRING = map(openai_model, (DEFAULT_MODEL, "gpt-5-mini", "gpt-4o"))
PRESET = CURRENT | {"decision_model": True}


@pytest.fixture(autouse=True)
def early_2027(monkeypatch):
    monkeypatch.setattr(shutdowns, "today", lambda: date(2027, 1, 4))


@pytest.fixture
def api(workspace):
    return Api(Settings.load())


@pytest.fixture
def validate(api, workspace):
    target = Target(kind="project", id=workspace.project, name="shop")
    return lambda model=CURRENT, runs=(), prompt=PROMPT: validate_judge(api, prompt, model, target, runs)


def save(workspace, **models):
    store = workspace.store
    store.model_configurations = [store.record(name=name, settings=model) for name, model in models.items()]
    return {row["name"]: row["id"] for row in store.model_configurations}


def refuse_validation(monkeypatch, status, words):
    def refuse(*_):
        raise HttpError(status, words)

    monkeypatch.setattr(graders, "runnable_judge", refuse)


def test_the_installed_sdk_lists_the_default_model_and_not_as_deprecated():
    deprecated = shutdowns.deprecated_in_sdk()
    assert DEFAULT_MODEL in shutdowns.openai_names() and DEFAULT_MODEL not in deprecated
    # If the SDK's notes change their form, the line above would hold of any model.
    assert (deprecated["gpt-5-mini"], deprecated["o1-mini"]) == (date(2026, 12, 11), date(2025, 10, 27))


@pytest.mark.parametrize(("day", "retired"), [(13, False), (14, True)])
def test_a_model_is_retired_from_its_shutdown_date(monkeypatch, day, retired):
    monkeypatch.setattr(shutdowns, "today", lambda: date(2027, 1, day))
    assert shutdowns.is_retired(RETIRING) is retired
    assert shutdowns.is_retired(constructor(["RunnableBinding"], bound=RETIRING)) is retired


def test_other_hosts_keep_their_own_dates():
    assert not shutdowns.is_retired(PROVIDERS["azure_openai"].model("gpt-5-mini"))
    assert not shutdowns.is_retired(constructor(RETIRED["id"], model="gpt-5-mini", openai_api_base="http://127.0.0.1"))


@pytest.mark.parametrize(
    ("wanted", "chat_class", "name", "argument", "secret"),
    [
        (None, "ChatOpenAI", "gpt-6-luna", "openai_api_key", "OPENAI_API_KEY"),
        ("gpt-6-sol", "ChatOpenAI", "gpt-6-sol", "openai_api_key", "OPENAI_API_KEY"),
        ("openai:brand-new", "ChatOpenAI", "brand-new", "openai_api_key", "OPENAI_API_KEY"),
        ("claude-haiku-4-5", "ChatAnthropic", "claude-haiku-4-5", "anthropic_api_key", "ANTHROPIC_API_KEY"),
        ("gemini-2.5-pro", "ChatGoogleGenerativeAI", "gemini-2.5-pro", "google_api_key", "GOOGLE_API_KEY"),
        ("deepseek-chat", "ChatDeepSeek", "deepseek-chat", "api_key", "DEEPSEEK_API_KEY"),
        ("groq:llama-3.3-70b", "ChatGroq", "llama-3.3-70b", "groq_api_key", "GROQ_API_KEY"),
    ],
)
def test_a_name_gets_its_providers_class_and_secret(wanted, chat_class, name, argument, secret):
    model, _ = choose_model(None, Settings(), wanted)
    assert (model["id"][-1], model_name(model), secrets_named(model["kwargs"][argument])) == (
        chat_class,
        name,
        {secret},
    )


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        ("llama-3.3-70b", "PROVIDER:MODEL"),
        ("gpt-6-lunna", "Did you mean 'gpt-6-luna'"),
        ("bedrock:some-model", "save a model configuration"),
        ("gpt-5-mini", "shut down on 2026-12-11"),
        ("openai:o3", "shut down on 2026-12-11"),
        ("old", "uses gpt-5-mini, which was shut down"),
        ("preset", "is a decision model"),
    ],
)
def test_an_unknown_or_unusable_name_is_refused(api, workspace, wanted, words):
    save(workspace, old=RETIRED, preset=PRESET)
    with pytest.raises(BadInput, match=words):
        choose_model(api, api.settings, wanted)


def test_the_local_model_is_used_only_if_langsmith_can_call_it():
    assert choose_model(None, Settings(model="gpt-6-sol"), None)[0] == openai_model("gpt-6-sol")
    assert choose_model(None, Settings(model="gpt-6-sol", model_url="http://127.0.0.1"), None)[0] == CURRENT
    assert choose_model(None, Settings(model="qwen3"), None)[0] == CURRENT
    with pytest.raises(BadInput, match="EVALSMITH_MODEL"):
        choose_model(None, Settings(model="gpt-5-mini"), None)


def test_saved_configurations_that_cannot_judge_or_soon_will_not_are_passed_over(api, workspace):
    unfit = {"old": RETIRED, "ending": RETIRING, "preset": PRESET, "typed": constructor(["TypeSafe"])}
    ids = save(workspace, **unfit, keyless=PROVIDERS["anthropic"].model("claude"), good=openai_model("gpt-6-sol"))
    assert choose_model(api, api.settings, None)[1] == ids["good"]
    assert choose_model(api, api.settings, "ending")[1] == ids["ending"]
    save(workspace, **unfit)
    assert choose_model(api, api.settings, None) == choose_model(api, api.settings, DEFAULT_MODEL) == (CURRENT, None)


def test_a_write_needs_a_living_model_and_its_secret(api, workspace):
    for usable in (None, CURRENT, RETIRING):
        require_usable(api, usable)
    with pytest.raises(BadInput, match="2026-12-11"):
        require_usable(api, RETIRED)
    workspace.store.secrets.clear()
    with pytest.raises(InfrastructureError, match="OPENAI_API_KEY"):
        require_usable(api, CURRENT)


@pytest.mark.parametrize("name", ["gpt-5-mini", "llama-3.3-70b"])
def test_upload_writes_nothing_for_such_a_model(cli, workspace, name):
    file = write("judge.yaml", f"{ON_TOPIC}model: {name}\n")
    ran = cli("upload", file, "--project", "shop", "--sampling-rate", "1", "--yes")
    assert (ran.code, writes(workspace)) == (2, []) and name in ran.text


@pytest.mark.filterwarnings("ignore")
def test_langchain_loads_the_commit_and_picks_the_api_that_the_default_model_needs(model, monkeypatch):
    from langchain_core.load import load

    monkeypatch.setenv("OPENAI_API_BASE", model.url)
    manifest = write_manifest(PROMPT, choose_model(None, Settings(), None)[0])
    judge = load(manifest, allowed_objects="all", secrets_map={"OPENAI_API_KEY": model.api_key})
    assert judge.last.openai_api_base == model.url
    assert (judge.first | judge.last).invoke({"question": "When?", "reply": "Friday"})["on-topic"] is True
    model.otherwise = lambda _: 401
    with pytest.raises(Exception, match="401"):
        judge.last.with_structured_output(PROMPT.response_schema, method="function_calling").invoke("When?")
    assert ["input" in body for body in model.requests] == [False, True]  # only the Responses API has `input`


def test_validation_tries_one_complete_masked_run_and_writes_nothing(validate, workspace, model):
    workspace.store.model_settings = Settings.load()
    assert validate(runs=shop_runs()) == validate(runs=[]) == []
    assert "Parcel 1 arrives" in json.dumps(model.requests[0]) and CARD not in json.dumps(model.requests)
    assert (len(model.requests), writes(workspace)) == (2, [])


def test_validation_names_only_the_variables_that_have_a_value_here(validate, monkeypatch):
    monkeypatch.setattr(graders, "variables_of", lambda *_: {"question": "", "reply": ""})
    assert validate(runs=shop_runs(1)) == ["question"]


@pytest.mark.parametrize(
    ("hosted", "words"),
    [
        (RETIRED, "`gpt-5-mini` does not exist"),
        (PRESET, "decision model"),
        (constructor(["made", "up", "ChatNothing"], model="x"), "ChatNothing cannot be loaded"),
        (PROVIDERS["groq"].model("x"), "no secret GROQ_API_KEY"),
    ],
)
def test_validation_stops_with_the_servers_words(validate, hosted, words):
    with pytest.raises(InfrastructureError, match=words):
        validate(hosted)


def test_validation_stops_when_the_model_fails_there(validate, workspace, model):
    workspace.store.model_settings = Settings.load()
    model.otherwise = lambda _: 401
    with pytest.raises(InfrastructureError, match=r"tried this judge on gpt-6-luna, and it failed.*401"):
        validate()


@pytest.mark.parametrize(("status", "words"), [(404, "Not Found"), (405, "Method Not Allowed")])
def test_a_server_without_the_route_is_tolerated(validate, monkeypatch, status, words):
    refuse_validation(monkeypatch, status, words)
    assert validate() == []


@pytest.mark.parametrize(("status", "words"), [(404, "Session not found"), (403, "Forbidden"), (500, "Broken")])
def test_no_other_failure_is(validate, monkeypatch, status, words):
    refuse_validation(monkeypatch, status, words)
    with pytest.raises(InfrastructureError, match=words):
        validate()


@pytest.mark.parametrize(("part", "words"), [("model", "at least 2 steps"), ("schema", "no output schema")])
def test_the_practice_workspace_refuses_to_save_a_judge_without(api, part, words):
    manifest = write_manifest(PROMPT, CURRENT)
    if part == "model":
        manifest = manifest["kwargs"]["first"]
    else:
        del manifest["kwargs"]["first"]["kwargs"]["schema_"]
    api.send("POST", "/api/v1/repos", {"repo_handle": "judge", "is_public": False})
    api.send("POST", "/api/v1/commits/-/judge", {"manifest": manifest})
    evaluator = {"name": "judge", "type": "llm", "llm_evaluator": {"prompt_repo_handle": "judge"}}
    with pytest.raises(Refused, match=words):
        api.send("POST", "/api/v1/platform/evaluators", evaluator)
