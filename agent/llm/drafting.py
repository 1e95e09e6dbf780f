"""The model proposes and drafts; code checks, and hands each error back a bounded number of times."""

import ast
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ..common import progress, texts
from ..common.records import Data, explain
from ..errors import BadInput
from ..evaluators import candidates, files
from ..evaluators.candidates import Candidate, Proposal, Rejection
from ..evaluators.catalogue import Entry
from ..evaluators.fields import Fields
from ..evaluators.generation.fitting import with_readers
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge, ScoreType
from ..settings import Settings
from ..traces.records import Group
from . import client
from .brief import brief, quotes_from

REPAIRS = 3
_READER_TYPES = {
    "tools": "the tool calls in order, each a dict with name, args, result and failed",
    "reference": "call it on `example`: the reference answer as text",
}


class Proposals(Data):
    # In the schema, so that a small model cannot go on proposing until it times out.
    proposals: list[Proposal] = Field(json_schema_extra={"minItems": 2, "maxItems": candidates.MOST})


class CodeDraft(Data):
    python_code: str


class Variable(Data):
    name: str
    path: str


class JudgeDraft(Data):
    rubric: str
    score: ScoreType
    variables: list[Variable] = Field(json_schema_extra={"maxItems": candidates.MOST_FIELDS})


class GaveUp(Exception):
    """The model could not be reached, or its last repair was refused too."""


@dataclass
class Drafter:
    settings: Settings
    group: Group
    fields: Fields
    interview: dict[str, str]
    rejections: list[str] = field(default_factory=list)
    """Everything that the checks handed back, in order."""

    @property
    def situation(self) -> str:
        said = {key: self.interview.get(key) or "not stated" for key in ("application", "concern", "never")}
        return texts.prompt("situation", brief=brief(self.group, self.fields), **said)

    def propose(self, entries: Sequence[Entry], measured: Collection[str]) -> list[Candidate]:
        request = texts.prompt(
            "propose",
            situation=self.situation,
            catalogue="\n".join(f"- {entry.name}: fails when {entry.fails}" for entry in entries),
            measured=", ".join(measured)[:500] or "nothing",
            fields=", ".join(candidates.seen_paths(self.fields, self.group))[:1000],
        )
        return self._with_repairs(
            "trace-inspection",
            request,
            Proposals,
            lambda reply: candidates.checked(reply.proposals, entries, self.fields, self.group, measured),
        )

    def draft(
        self, candidate: Candidate, name: str, check: Callable[[Evaluator], None], change: tuple[Evaluator, str] | None
    ) -> Evaluator:
        """`check` raises Rejection. `change` is the current draft and what to do to it."""
        request = self.instructions(candidate, name)
        current = change[0] if change else None
        if change:
            request += "\n\n" + texts.prompt("revise", draft=files.file_text(change[0]), request=change[1])

        def accept(reply: CodeDraft | JudgeDraft) -> Evaluator:
            if isinstance(reply, CodeDraft):
                evaluator = self.supplied(reply.python_code, name, "code")
            else:
                evaluator = self._unquoted(_judge(reply, name, current))
            check(evaluator)
            if current and _meaning(evaluator) == _meaning(current):
                raise Rejection("It does the same as the current draft. Make the change that was asked for.")
            return evaluator

        if candidate.kind == "code":
            return self._with_repairs("evaluator-design", request, CodeDraft, accept)
        return self._with_repairs("evaluator-design", request, JudgeDraft, accept)

    def instructions(self, candidate: Candidate, name: str) -> str:
        described = candidate.model_dump_json(include={"dimension", "score", "passes", "fails", "fields"})
        if candidate.kind == "judge":
            paths = "\n".join(f"- {role}: {at.judge_path}" for role, at in self.fields.items() if at.judge_path)
            return texts.prompt("draft_judge", situation=self.situation, candidate=described, paths=paths)
        readers = "\n".join(
            f"- {role}_of(run): {_READER_TYPES.get(role, f'the {role} as text, or an empty string')}"
            for role in self.fields
            if role in ("request", "answer", "context", "instructions", *_READER_TYPES)
        )
        return texts.prompt("draft_code", situation=self.situation, candidate=described, name=name, readers=readers)

    def supplied(self, text: str, name: str, kind: str) -> Evaluator:
        """Python source or a judge's YAML, from a model or an assistant."""
        text = re.sub(r"\A\s*```\w*\n|\n```\s*\Z", "", text).rstrip() + "\n"
        path = Path("draft.py" if kind == "code" else "draft.yaml")
        try:
            evaluator, _ = files.parse(text, path, name=name, prefix="", for_dataset="reference" in self.fields)
        except BadInput as error:
            raise Rejection(str(error)) from None
        self._unquoted(evaluator)
        if isinstance(evaluator, CodeEvaluator):
            defined = re.findall(r"^def (\w+)_of\(", evaluator.source, re.MULTILINE)
            if lacking := {r: at for r, at in self.fields.items() if f"{r}_of(" in text and r not in defined}:
                evaluator.source = with_readers(evaluator.source, lacking)
        return evaluator

    def _unquoted(self, evaluator: Evaluator) -> Evaluator:
        examples = [
            self.group.example_input,
            self.group.example_output,
            *(field.example for field in self.group.fields),
        ]
        if quotes_from(files.file_text(evaluator), examples):
            raise Rejection("It copies text from a trace. Describe what to look for in general terms.")
        return evaluator

    def _with_repairs[Reply: BaseModel, T](
        self, reference: str, request: str, reply_type: type[Reply], accept: Callable[[Reply], T]
    ) -> T:
        opening = [("system", texts.prompt("system", reference=texts.reference(reference))), ("human", request)]
        correction: client.Messages = []
        for attempt in range(1 + REPAIRS):
            progress.report(f"Asking {self.settings.model}" + f" for repair {attempt} of {REPAIRS}" * bool(attempt))
            said = []
            try:
                reply = client.ask(self.settings, opening + correction, reply_type)
                said = [("ai", reply.model_dump_json())]
                return accept(reply)
            except (Rejection, client.UnusableReply) as error:
                self.rejections.append(str(error))
                correction = [*said, ("human", texts.prompt("repair", problems=str(error)[:2000]))]
            except client.ModelUnavailable as error:
                raise GaveUp(str(error)) from None
        raise GaveUp(f"The model's work was still refused after {REPAIRS} repairs.")


def _judge(reply: JudgeDraft, name: str, current: Evaluator | None) -> Judge:
    kept = current.model_dump(include={"model", "pass_at"}) if current else {}
    variables = {variable.name: variable.path for variable in reply.variables}
    if stray := set(re.findall(r"\{\{+\s*(\w+)\s*\}\}", reply.rubric)):
        raise Rejection(f"The rubric is plain text: remove the placeholders for {', '.join(sorted(stray))}.")
    try:
        return Judge(name=name, rubric=reply.rubric.strip(), score=reply.score, variables=variables, **kept)
    except ValidationError as error:
        raise Rejection(explain(error)) from None


def _meaning(evaluator: Evaluator) -> str:
    """Without the layout, quotes and comments of Python."""
    is_python = isinstance(evaluator, CodeEvaluator) and evaluator.language == "python"
    return ast.dump(ast.parse(files.file_text(evaluator))) if is_python else files.file_text(evaluator)
