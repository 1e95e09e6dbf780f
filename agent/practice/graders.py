"""What a saved evaluator is checked for, and how it grades."""

import ast
import re

from ..common.records import Json
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.manifest import class_of, model_name, read_manifest, secrets_named, unbound
from ..evaluators.paths import resolve
from ..evaluators.providers import PROVIDERS, is_decision_model
from ..evaluators.shutdowns import is_retired
from ..evaluators.units import RUN, Unit, unit_of
from ..llm import client
from ..settings import Settings
from .store import Store
from .wire import HttpError

NO_MODEL_IN_COMMIT = "RunnableSequence must have at least 2 steps"
NO_PRACTICE_MODEL = "The practice workspace has no model to run judges on."


def check_code(code: Json, *, on_project: bool) -> None:
    source, language = code.get("code") or "", code.get("language") or "python"
    if language not in ("python", "javascript"):
        raise HttpError(422, "language must be python or javascript")
    if language == "javascript":
        if not re.search(r"\b(function|const|let|var)\s+performEval\b", source):
            raise HttpError(400, "Function performEval not found.")
        return
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        raise HttpError(400, f"Invalid code: {error}") from None
    entries = [node.args for node in statements if isinstance(node, ast.FunctionDef) and node.name == "perform_eval"]
    if not entries:
        raise HttpError(400, "Function perform_eval not found.")
    if on_project and len(entries[-1].posonlyargs + entries[-1].args) - len(entries[-1].defaults) > 1:
        raise HttpError(400, "Function should take exactly 1 positional arguments.")


def find_commit(store: Store, handle: str, reference: str | None) -> Json | None:
    commits = reversed(store.repos.get(handle.rpartition("/")[2], {}).get("commits", []))
    prefix = "" if reference in (None, "latest") else reference
    return next((commit for commit in commits if commit["commit_hash"].startswith(prefix)), None)


def inline_form(evaluator: Json) -> Json:
    """The evaluator as a rule spells it."""
    if code := evaluator.get("code_evaluator"):
        return {"code_evaluators": [{"code": code["code"], "language": code.get("language") or "python"}]}
    judge = evaluator["llm_evaluator"]
    structured = {field: judge.get(field) for field in ("variable_mapping", "playground_settings_id")}
    if handle := judge.get("prompt_repo_handle"):
        structured["hub_ref"] = f"{handle}:{judge.get('commit_hash_or_tag') or 'latest'}"
    return {"evaluators": [{"structured": evaluator.get("inline", {}) | structured}]}


def check_judge(store: Store, structured: Json) -> tuple[JudgePrompt, Json]:
    """Refuses what LangSmith refuses on saving an evaluator."""
    prompt, chat_model = _prompt_and_model(store, structured)
    if not chat_model:
        raise _invalid(NO_MODEL_IN_COMMIT)
    if is_decision_model(chat_model):
        raise _invalid("a decision model takes questions, not a prompt and a schema")
    if not prompt.score_keys:
        raise _invalid("the prompt has no output schema")
    if "lc" not in chat_model:
        raise _invalid("Input should be an instance of Runnable")
    chat_class = ".".join(unbound(chat_model).get("id") or [])
    if chat_class not in (provider.chat_class for provider in PROVIDERS.values()):
        raise _invalid(f"the model class {class_of(unbound(chat_model))} cannot be loaded")
    prompt.variables = structured.get("variable_mapping") or {}
    return prompt, chat_model


def load_judge(store: Store, structured: Json) -> tuple[JudgePrompt, Json]:
    """Refuses what LangSmith refuses on saving an enabled rule."""
    prompt, chat_model = check_judge(store, structured)
    if missing := secrets_named(chat_model) - store.secrets:
        raise _invalid(f"the workspace has no secret {', '.join(sorted(missing))}")
    return prompt, chat_model


def runnable_judge(store: Store, structured: Json) -> JudgePrompt:
    """A retired model is saved like any other, and fails only here."""
    prompt, chat_model = load_judge(store, structured)
    if is_retired(chat_model):
        raise HttpError(400, f"The model `{model_name(chat_model)}` does not exist or you do not have access to it.")
    return prompt


def variables_of(prompt: JudgePrompt, run: Json, unit: Unit = RUN) -> Json:
    """A source that is meant for another unit is blank, with no error."""
    return {name: resolve(path, run) if unit_of([path]) is unit else None for name, path in prompt.variables.items()}


def judge(settings: Settings, prompt: JudgePrompt, run: Json, unit: Unit = RUN) -> list[Json]:
    """The fields of one feedback for each property of the schema."""
    try:
        reply = client.complete(settings, prompt.render(variables_of(prompt, run, unit)), prompt.response_schema).value
    except (client.ModelUnavailable, client.UnusableReply) as error:
        return [{"key": key, "comment": str(error), "extra": {"error": True}} for key in prompt.score_keys]
    feedback = []
    for key in prompt.score_keys:
        field = "score" if isinstance(reply.get(key), int | float) else "value"
        feedback.append({"key": key, field: reply.get(key), "comment": reply.get("comment")})
    return feedback


def _prompt_and_model(store: Store, structured: Json) -> tuple[JudgePrompt, Json | None]:
    if reference := structured.get("hub_ref"):
        handle, _, version = reference.partition(":")
        if not (commit := find_commit(store, handle, version)):
            raise _invalid(f"the prompt {reference} does not exist")
        prompt, committed_model = read_manifest(commit["manifest"])
        return prompt, structured.get("model") or committed_model
    if not (structured.get("prompt") and structured.get("model")):
        raise _invalid("a prompt and a model are required")
    prompt = JudgePrompt(
        messages=structured["prompt"],
        template_format=structured.get("template_format") or "mustache",
        response_schema=structured.get("schema") or {},
        variables={},
    )
    return prompt, structured["model"]


def _invalid(cause: str) -> HttpError:
    return HttpError(400, f"Evaluator failed validation: {cause}")
