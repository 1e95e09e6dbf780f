"""The model proposes and drafts; code checks, and hands each error back a bounded number of times."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from ..common import texts
from ..common.display import counted
from ..common.records import Data
from ..errors import BadInput
from ..evaluators import candidates
from ..evaluators.aims import Aim, Aims
from ..evaluators.candidates import Candidate, Proposal, Rejection
from ..evaluators.catalogue import Entry
from ..evaluators.drafts import parse_draft
from ..evaluators.spec import Evaluator, Kind
from ..settings import Settings
from . import client
from .brief import beyond_the_root, brief, quotes_from
from .budget import Budget
from .dialogue import Dialogue, Prose
from .draft_forms import DRAFT_FORMS, CodeReply, JudgeReply
from .tool_loop import Toolbox

REPAIRS = 3
SECOND_LOOKS = 2


class Proposals(Data):
    # In the schema, so that a small model cannot go on proposing until it times out.
    proposals: list[Proposal] = Field(json_schema_extra={"minItems": 2, "maxItems": candidates.MOST})


class GaveUp(Exception):
    """The model could not be reached, or its last repair was refused too."""


@dataclass
class Drafter:
    settings: Settings
    aim: Aim
    interview: dict[str, str]
    budget: Budget
    toolbox: Toolbox | None = None
    """None if the model may be sent only the summary."""
    progress: str = ""
    """The conversation so far, the draft in hand and its last backtest."""
    notices: list[str] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    """Everything that the checks handed back, in order."""

    @property
    def situation(self) -> str:
        said = {key: self.interview.get(key) or "not stated" for key in ("application", "concern", "never")}
        return texts.prompt("situation", brief=brief(self.aim), **said)

    def propose(self, offers: Mapping[Entry, Aim], aims: Aims, measured: Collection[str]) -> list[Candidate]:
        request = texts.prompt(
            "propose",
            situation=self.situation,
            progress=self.progress,
            catalogue="\n".join(f"- {entry.summary} Scores: {aim.label}." for entry, aim in offers.items()),
            measured=", ".join(measured)[:500] or "nothing",
            fields=", ".join(aims.root.paths)[:1000],
            beyond=beyond_the_root(aims),
        )

        def accept(reply: Proposals) -> list[Candidate]:
            if len(reply.proposals) < 2:
                raise Rejection("Propose two or three evaluators, so that the developer has a choice.")
            for proposal in reply.proposals:
                proposal.evidence = (proposal.evidence or []) if self.toolbox else None
            if self.toolbox:
                candidates.require_real_evidence(reply.proposals, self.toolbox.seen)
            return candidates.checked(reply.proposals, offers, aims, measured)

        return self.with_repairs(self.dialogue("trace-inspection", request, Proposals), accept)

    def answer(self, question: str, screen: str) -> str:
        request = texts.prompt(
            "aside", situation=self.situation, progress=self.progress, screen=screen, question=question
        )
        return self.with_repairs(self.dialogue("langsmith-api", request, Prose), lambda reply: reply.answer, repairs=1)

    def draft(
        self, candidate: Candidate, name: str, check: Callable[[Evaluator], None], change: tuple[Evaluator, str] | None
    ) -> Evaluator:
        """`check` raises Rejection. `change` is the current draft and what to do to it."""
        request = f"{self.instructions(candidate, name)}\n\n{self.progress}"
        current = change[0] if change else None
        if change:
            request += "\n\n" + texts.prompt("revise", draft=change[0].file_text, request=change[1])
        dialogue = self.dialogue("evaluator-design", request, DRAFT_FORMS[candidate.kind])

        def accept(reply: CodeReply | JudgeReply) -> Evaluator:
            evaluator = self.supplied(reply.file_text(current), name, candidate.kind)
            if not current and evaluator.scope.name != candidate.unit:
                raise Rejection(f"It is to score a {candidate.unit}, so map only the paths that were listed.")
            check(evaluator)
            if current and evaluator.meaning == current.meaning:
                raise Rejection("It does the same as the current draft. Make the change that was asked for.")
            return evaluator

        def trial(reply: CodeReply | JudgeReply) -> str | None:
            result = self.toolbox.trial_of(reply.file_text(current)) if self.toolbox and dialogue.uses_tools else None
            return result and texts.prompt("tried", result=result)

        return self.with_repairs(dialogue, accept, second_look=trial)

    def instructions(self, candidate: Candidate, name: str) -> str:
        return DRAFT_FORMS[candidate.kind].instructions(
            self.aim, situation=self.situation, candidate=candidate.purpose(), name=name
        )

    def supplied(self, text: str, name: str, kind: Kind) -> Evaluator:
        """Python source or a judge's YAML, from a model or an assistant."""
        try:
            evaluator = parse_draft(text, name, self.aim.reader, kind)
        except BadInput as error:
            raise Rejection(str(error)) from None
        if quotes_from(evaluator.file_text, self.trace_texts):
            raise Rejection("It copies text from a trace. Describe what to look for in general terms.")
        return evaluator

    @property
    def trace_texts(self) -> list[str]:
        """All of the traces' own words that the model is shown."""
        group = self.aim.group
        in_brief = [group.example_input, group.example_output, *(each.example for each in group.fields)]
        return in_brief + (self.toolbox.trace_texts if self.toolbox else [])

    def dialogue[Reply: BaseModel](
        self, reference: str, request: str, reply_type: type[Reply], *, offers_tools: bool = True
    ) -> Dialogue[Reply]:
        return Dialogue(
            self.settings, self.budget, reference, request, reply_type, self.toolbox, offers_tools, self.notices
        )

    def with_repairs[Reply: BaseModel, T](
        self,
        dialogue: Dialogue[Reply],
        accept: Callable[[Reply], T],
        repairs: int = REPAIRS,
        second_look: Callable[[Reply], str | None] = lambda _: None,
    ) -> T:
        """`second_look` gives what the model must read before an acceptable reply is taken."""
        refusals = looks = 0
        while refusals <= repairs:
            reply = None
            try:
                reply = dialogue.reply()
                accepted = accept(reply)
                to_read = second_look(reply) if looks < SECOND_LOOKS else None
                if to_read is None:
                    return accepted
                looks += 1
                dialogue.respond(reply, to_read)
            except (Rejection, client.UnusableReply) as error:
                refusals += 1
                self.rejections.append(str(error))
                dialogue.respond(reply, texts.prompt("repair", problems=str(error)[:2000]))
            except client.ModelUnavailable as error:
                raise GaveUp(str(error)) from None
        raise GaveUp(f"The model's work was still refused after {counted(repairs, 'repair')}.")
