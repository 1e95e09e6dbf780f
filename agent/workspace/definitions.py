"""An evaluator as LangSmith holds it, whichever tool made it: the thing that is approved and compared."""

import json

from ..common.records import Data, Json, fingerprint
from ..evaluators.files import refuse_keys
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.manifest import model_name, read_manifest
from ..evaluators.spec import CodeEvaluator, Evaluator, Language
from ..settings import Settings
from .api import Api
from .models import choose_model
from .prompts import manifest_at


class Definition(Data):
    name: str
    code: str | None = None
    language: Language = "python"
    prompt: JudgePrompt | None = None
    model: Json | None = None
    configuration_id: str | None = None

    @property
    def model_name(self) -> str:
        return model_name(self.model) if self.model else "none"

    @property
    def text(self) -> str:
        """All of it, to read or to diff."""
        if self.prompt is None:
            return self.code or ""
        variables = "\n".join(f"{name}: {path}" for name, path in sorted(self.prompt.variables.items()))
        fields = self.prompt.response_schema.get("properties", {})
        sections = [
            *((f"{role} message", template) for role, template in self.prompt.messages),
            ("response schema", "\n".join(f"{name}: {json.dumps(field)}" for name, field in fields.items())),
            ("variable mapping", variables),
            ("model", self.model_name),
        ]
        return "\n\n".join(f"# {title}\n{body}" for title, body in sections)

    @property
    def fingerprint(self) -> str:
        # Sorted, because LangSmith stores JSON without its order.
        return fingerprint(json.dumps(self.model_dump(exclude={"configuration_id"}), sort_keys=True))


def define(api: Api | None, settings: Settings, evaluator: Evaluator) -> Definition:
    refuse_keys(evaluator, settings)
    if isinstance(evaluator, CodeEvaluator):
        return Definition(name=evaluator.name, code=evaluator.source, language=evaluator.language)
    model, configuration_id = choose_model(api, settings, evaluator.model)
    return Definition(
        name=evaluator.name, prompt=JudgePrompt.of(evaluator), model=model, configuration_id=configuration_id
    )


def saved_definition(api: Api, hosted: Json) -> Definition:
    if code := hosted.get("code_evaluator"):
        return _code(hosted["name"], code)
    judge = hosted.get("llm_evaluator") or {}
    handle, commit = judge.get("prompt_repo_handle"), judge.get("commit_hash_or_tag")
    return _committed(api, hosted["name"], handle, commit, judge)


def inline_definition(api: Api, rule: Json) -> Definition | None:
    """The evaluator written into a rule, if there is one."""
    for code in rule.get("code_evaluators") or []:
        return _code(rule["display_name"], code)
    for judge in (entry["structured"] for entry in rule.get("evaluators") or []):
        if not judge.get("prompt"):
            handle, _, commit = (judge.get("hub_ref") or "").partition(":")
            return _committed(api, rule["display_name"], handle, commit, judge)
        prompt = JudgePrompt(
            messages=judge["prompt"],
            template_format="f-string" if judge.get("template_format") == "f-string" else "mustache",
            response_schema=judge.get("schema") or {},
            variables=judge.get("variable_mapping") or {},
        )
        return Definition(name=rule["display_name"], prompt=prompt, model=judge.get("model"))
    return None


def _code(name: str, code: Json) -> Definition:
    language: Language = "javascript" if str(code.get("language")).lower() == "javascript" else "python"
    return Definition(name=name, code=code.get("code") or "", language=language)


def _committed(api: Api, name: str, handle: str | None, commit: str | None, judge: Json) -> Definition:
    prompt, model = read_manifest(manifest_at(api, handle, commit) or {} if handle else {})
    prompt.variables = judge.get("variable_mapping") or {}
    return Definition(
        name=name,
        prompt=prompt,
        model=judge.get("model") or model,
        configuration_id=judge.get("playground_settings_id"),
    )
