"""An evaluator that LangSmith holds, as a file would give it, whichever tool made it."""

from pydantic import ValidationError

from ..common.records import Json, explain
from ..errors import BadInput
from ..evaluators.manifest import is_all_text
from ..evaluators.providers import model_named
from ..evaluators.recovering import judge_of
from ..evaluators.spec import CodeEvaluator, Evaluator
from ..traces.masking import credentials
from ..workspace.api import Api
from ..workspace.definitions import CodeDefinition, as_read, saved_definition
from ..workspace.prompts import manifest_at
from ..workspace.score_notes import notes_on


class Inexpressible(BadInput):
    def __init__(self, name: str, why: str) -> None:
        self.why = why.rstrip(".")
        super().__init__(f"{name} cannot be written as a file: {self.why}.")


def evaluator_of(api: Api, hosted: Json) -> Evaluator:
    """Such that a Plan finds it unchanged, unless its model is gone. Raises Inexpressible."""
    name, notes = hosted["name"], notes_on(hosted)
    settings = notes.model_dump(exclude={"implied_range"}) if notes else {}
    evaluator: Evaluator
    try:
        definition = saved_definition(api, hosted)
        if isinstance(definition, CodeDefinition):
            if not definition.code:
                raise BadInput("LangSmith gives no code for it")
            source = as_read(definition.code)
            evaluator = CodeEvaluator(name=name, source=source, language=definition.language, **settings)
        else:
            _require_all_text(api, hosted.get("llm_evaluator") or {})
            # With no `model`, a judge keeps the one that it has. A name is written if it would serve elsewhere too.
            model = definition.model_name if model_named(definition.model_name) else None
            evaluator = judge_of(name, definition.prompt, settings | {"model": model})
    except ValidationError as error:
        raise Inexpressible(name, explain(error)) from None
    except BadInput as error:
        raise Inexpressible(name, str(error)) from None
    refuse_secrets(api, name, evaluator.file_text)
    return evaluator


def _require_all_text(api: Api, judge: Json) -> None:
    """The first edit of its file would drop any other part without a word."""
    handle = judge.get("prompt_repo_handle")
    if handle and not is_all_text(manifest_at(api, handle, judge.get("commit_hash_or_tag")) or {}):
        raise BadInput("its prompt has a part that is no text template, such as an image or a list of messages")


def refuse_secrets(api: Api, name: str, text: str) -> None:
    """These files are meant for version control."""
    if api.settings.without_keys(text) != text or any(credentials.find(text)):
        raise Inexpressible(name, "it holds what looks like a key or a password, which must not reach a file")
