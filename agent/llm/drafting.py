"""The model proposes and drafts; code checks, and hands each error back a bounded number of times."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field

from ..common import progress, texts
from ..common.display import counted
from ..common.records import Data
from ..errors import BadInput
from ..evaluators import candidates, files
from ..evaluators.candidates import Candidate, Proposal, Rejection
from ..evaluators.catalogue import Entry
from ..evaluators.fields import Fields
from ..evaluators.generation.fitting import with_readers
from ..evaluators.spec import CodeEvaluator, Evaluator, Kind
from ..settings import Settings
from ..traces.reading.reader import Reader
from ..traces.records import Group
from . import client
from .brief import brief, quotes_from
from .draft_forms import DRAFT_FORMS, CodeReply, JudgeReply

REPAIRS = 3


class Proposals(Data):
    # In the schema, so that a small model cannot go on proposing until it times out.
    proposals: list[Proposal] = Field(json_schema_extra={"minItems": 2, "maxItems": candidates.MOST})


class GaveUp(Exception):
    """The model could not be reached, or its last repair was refused too."""


@dataclass
class Drafter:
    settings: Settings
    group: Group
    reader: Reader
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
            catalogue="\n".join(f"- {entry.summary}" for entry in entries),
            measured=", ".join(measured)[:500] or "nothing",
            fields=", ".join(candidates.seen_paths(self.fields, self.group))[:1000],
        )
        return self.with_repairs(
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
            request += "\n\n" + texts.prompt("revise", draft=change[0].file_text, request=change[1])

        def accept(reply: CodeReply | JudgeReply) -> Evaluator:
            evaluator = self.supplied(reply.file_text(current), name, candidate.kind)
            check(evaluator)
            if current and evaluator.meaning == current.meaning:
                raise Rejection("It does the same as the current draft. Make the change that was asked for.")
            return evaluator

        return self.with_repairs("evaluator-design", request, DRAFT_FORMS[candidate.kind], accept)

    def instructions(self, candidate: Candidate, name: str) -> str:
        described = candidate.model_dump_json(include={"dimension", "score", "passes", "fails", "fields"})
        return DRAFT_FORMS[candidate.kind].instructions(
            self.fields, situation=self.situation, candidate=described, name=name
        )

    def supplied(self, text: str, name: str, kind: Kind) -> Evaluator:
        """Python source or a judge's YAML, from a model or an assistant."""
        text = re.sub(r"\A\s*```\w*\n|\n```\s*\Z", "", text).rstrip() + "\n"
        path = Path("draft").with_suffix(DRAFT_FORMS[kind].suffix)
        try:
            evaluator, _ = files.parse(text, path, name=name, prefix="", for_dataset="reference" in self.fields)
        except BadInput as error:
            raise Rejection(str(error)) from None
        self._require_own_words(evaluator)
        if isinstance(evaluator, CodeEvaluator):
            defined = re.findall(r"^def (\w+)_of\(", evaluator.source, re.MULTILINE)
            called = [role for role in self.fields if f"{role}_of(" in text]
            lacking = {role: self.fields[role] for role in called if role not in defined}
            if lacking:
                evaluator.source = with_readers(evaluator.source, lacking, self.reader)
        return evaluator

    @property
    def trace_texts(self) -> list[str]:
        """All of the traces' own words that the model is shown."""
        return [self.group.example_input, self.group.example_output, *(each.example for each in self.group.fields)]

    def _require_own_words(self, evaluator: Evaluator) -> None:
        if quotes_from(evaluator.file_text, self.trace_texts):
            raise Rejection("It copies text from a trace. Describe what to look for in general terms.")

    def with_repairs[Reply: BaseModel, T](
        self,
        reference: str,
        request: str,
        reply_type: type[Reply],
        accept: Callable[[Reply], T],
        repairs: int = REPAIRS,
    ) -> T:
        opening = [("system", texts.prompt("system", reference=texts.reference(reference))), ("human", request)]
        correction: client.Messages = []
        for attempt in range(1 + repairs):
            purpose = f" for repair {attempt} of {repairs}" if attempt else ""
            progress.report(f"Asking {self.settings.model}{purpose}")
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
        raise GaveUp(f"The model's work was still refused after {counted(repairs, 'repair')}.")
