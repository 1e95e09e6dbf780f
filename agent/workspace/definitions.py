"""An evaluator as LangSmith holds it, whichever tool made it: the thing that is approved and compared."""

import json
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ..common.records import Data, Json, fingerprint
from ..evaluators.files import refuse_keys
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.manifest import model_name, read_manifest, write_manifest
from ..evaluators.shutdowns import is_retired
from ..evaluators.spec import CodeEvaluator, Evaluator, Language, handle_for
from ..evaluators.units import Unit
from ..settings import Settings
from ..traces.records import Run
from .api import Api
from .models import choose_model
from .prompts import ensure_commit, manifest_at
from .targets import Target
from .validation import validate_judge


class CodeDefinition(Data):
    kind: Literal["code"] = "code"
    name: str
    code: str
    language: Language = "python"

    model: ClassVar[None] = None
    model_name: ClassVar[str] = "none"
    has_prompt: ClassVar[bool] = False
    score_keys: ClassVar[list[str]] = []
    """Code states none: its keys show only when it runs."""

    @property
    def text(self) -> str:
        """All of it, to read or to diff."""
        return self.code

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.name, code=self.code, language=self.language)

    def wire_fields(self, api: Api) -> Json:
        return {"type": "code", "code_evaluator": {"code": self.code, "language": self.language}}

    def blanks_on_server(self, api: Api, target: Target, runs: Sequence[Run], unit: Unit) -> list[str]:
        """LangSmith validates only judges."""
        return []


class JudgeDefinition(Data):
    kind: Literal["judge"] = "judge"
    name: str
    prompt: JudgePrompt
    model: Json | None = None
    configuration_id: str | None = None

    language: ClassVar[str] = "markdown"
    has_prompt: ClassVar[bool] = True

    @property
    def score_keys(self) -> list[str]:
        return self.prompt.score_keys

    @property
    def model_name(self) -> str:
        return model_name(self.model) if self.model else "none"

    @property
    def text(self) -> str:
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
        return _fingerprint(self.name, prompt=self.prompt.model_dump(), model=self.model)

    def wire_fields(self, api: Api) -> Json:
        """Commits the prompt first, since the evaluator names that commit."""
        handle = handle_for(self.name)
        judge = {
            "prompt_repo_handle": handle,
            "commit_hash_or_tag": ensure_commit(api, handle, write_manifest(self.prompt, self.model or {})),
            "variable_mapping": self.prompt.variables,
        }
        if self.configuration_id:
            judge["playground_settings_id"] = self.configuration_id
        return {"type": "llm", "llm_evaluator": judge}

    def blanks_on_server(self, api: Api, target: Target, runs: Sequence[Run], unit: Unit) -> list[str]:
        """Has LangSmith try the judge, which raises if it is refused. Gives the variables that came out blank."""
        return validate_judge(api, self.prompt, self.model or {}, target, runs, unit)


type Definition = Annotated[CodeDefinition | JudgeDefinition, Field(discriminator="kind")]


def define(api: Api | None, settings: Settings, evaluator: Evaluator, live: Definition | None = None) -> Definition:
    """`live` is the version that this one would replace."""
    refuse_keys(evaluator, settings)
    if isinstance(evaluator, CodeEvaluator):
        is_live = isinstance(live, CodeDefinition) and as_read(live.code) == evaluator.source
        code = live.text if live and is_live else evaluator.source
        return CodeDefinition(name=evaluator.name, code=code, language=evaluator.language)
    prompt = JudgePrompt.of(evaluator)
    # A file that names no model must not switch it whenever it is applied from a machine with other settings.
    if isinstance(live, JudgeDefinition) and evaluator.model in (None, live.model_name) and _has_usable_model(live):
        return live.model_copy(update={"name": evaluator.name, "prompt": prompt})
    model, configuration_id = choose_model(api, settings, evaluator.model)
    return JudgeDefinition(name=evaluator.name, prompt=prompt, model=model, configuration_id=configuration_id)


def as_read(code: str) -> str:
    """As it would be read from a file. Line ends and a byte order mark are no difference worth a write."""
    return code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _has_usable_model(judge: JudgeDefinition) -> bool:
    return judge.model is not None and not is_retired(judge.model)


def _fingerprint(name: str, **parts: object) -> str:
    """Workspaces hold these in evaluators' metadata, so the recipe must not change."""
    fields = {"name": name, "code": None, "language": "python", "prompt": None, "model": None} | parts
    return fingerprint(json.dumps(fields, sort_keys=True))  # sorted, because LangSmith stores JSON without its order


def saved_definition(api: Api, hosted: Json) -> Definition:
    if code := hosted.get("code_evaluator"):
        return _code(hosted["name"], code)
    judge = hosted.get("llm_evaluator") or {}
    handle, commit = judge.get("prompt_repo_handle"), judge.get("commit_hash_or_tag")
    committed = _committed(api, hosted["name"], handle, commit, judge)
    if committed.model:
        return committed
    return _as_its_rule_has_it(api, hosted) or committed


def _as_its_rule_has_it(api: Api, hosted: Json) -> Definition | None:
    """A judge that was written into a rule is saved without the parts that only the rule shows."""
    from .rules import rules_of  # which imports this module

    for rule in rules_of(api, hosted["id"]):
        if inline := inline_definition(api, rule):
            return inline.model_copy(update={"name": hosted["name"]})
    return None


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
        return JudgeDefinition(name=rule["display_name"], prompt=prompt, model=judge.get("model"))
    return None


def _code(name: str, code: Json) -> Definition:
    language: Language = "javascript" if str(code.get("language")).lower() == "javascript" else "python"
    return CodeDefinition(name=name, code=code.get("code") or "", language=language)


def _committed(api: Api, name: str, handle: str | None, commit: str | None, judge: Json) -> Definition:
    manifest = manifest_at(api, handle, commit) if handle else None
    prompt, model = read_manifest(manifest or {})
    prompt.variables = judge.get("variable_mapping") or {}
    return JudgeDefinition(
        name=name,
        prompt=prompt,
        model=judge.get("model") or model,
        configuration_id=judge.get("playground_settings_id"),
    )
