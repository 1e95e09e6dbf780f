"""The `answer` tool. The assistant can answer and draft, but only the person approves."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from mcp.server.mcpserver import AcceptedElicitation, Elicit, ElicitationResult, Resolve
from pydantic import BaseModel, Field

from ...conversation import Conversation, Turn
from ...errors import BadInput
from ...evaluators.candidates import Proposal
from ...steps.discovery_state import brings_back_a_mode
from ...steps.questions import Question
from ...steps.words import explicit
from .dialog import FILE_WAS_CHANGED, Consent, Dialog
from .jobs import Pages
from .results import Progress, declined, progress_of
from .tools import Call, Tools, can_elicit


class Approval(Consent):
    change: str = Field("", title="Or say what to change")


class Reply(BaseModel):
    answer: str = Field(title="Your answer")


def answer_tool(tools: Tools) -> Callable[..., Any]:
    async def ask_person(
        ctx: Call, conversation: str, question: str, text: str, draft: str | None
    ) -> Elicit[Any] | None:
        """Leaves the conversation as it is, because the SDK may run it twice."""
        with tools.as_tool_errors():
            if (job := tools.jobs.unfetched(conversation)) and job.is_running:
                raise BadInput(f"It is still working, so this answer was not used. Call wait with job {job.id}.")
            asked = await asyncio.to_thread(lambda: tools.open(conversation).expect(question))
            if not (_is_for_person(asked, text, draft) and can_elicit(ctx)):
                return None
            return Elicit(
                Dialog(tools.settings, conversation, asked).message(), Approval if asked.is_approval else Reply
            )

    async def answer(
        ctx: Call,
        conversation: str,
        question: Annotated[str, Field(description="The id of the open question")],
        said: Annotated[ElicitationResult[Any], Resolve(ask_person)],
        text: Annotated[str, Field(description="The user's words; blank for the default. It cannot approve")] = "",
        proposals: Annotated[
            list[Proposal] | None, Field(description="One to three of your own, at `choice` or any interview question")
        ] = None,
        draft: Annotated[
            str | None, Field(description="Python with perform_eval, or a judge's YAML. A first one needs one proposal")
        ] = None,
    ) -> Progress:
        """Answer the open question. One that is `for_person` is put to the user directly, and their approval may write
        to LangSmith. At `approve_config`, `text` or `draft` can ask for a change instead."""

        def work() -> Pages:
            opened = tools.open(conversation)
            asked = opened.expect(question)
            if not _is_for_person(asked, text, draft):
                turn = opened.answer(text, question=question, by="assistant", proposals=proposals, draft=draft)
            elif isinstance(said, AcceptedElicitation) and said.data:
                turn = _answer_as_person(opened, asked, _words(said.data))
            elif can_elicit(ctx):
                return partial(declined, opened.turn)
            else:
                turn = opened.turn.model_copy(update={"rejected": "Only the user can answer this, so nothing changed."})
            return partial(progress_of, turn, can_elicit(ctx))

        return await tools.result(ctx, Progress, tools.jobs.add(work, conversation))

    return answer


def _is_for_person(question: Question, text: str, draft: str | None) -> bool:
    asks_for_change = question.key == "approve_config" and (draft or (text.strip() and explicit(text) is None))
    changes_a_mode = question.key == "mode" and brings_back_a_mode(text)
    return changes_a_mode or (question.person_only and not asks_for_change)


def _answer_as_person(conversation: Conversation, asked: Question, words: str) -> Turn:
    dialog = Dialog(conversation.settings, conversation.id, asked)
    if asked.is_approval and explicit(words) and not dialog.file_is_intact():
        dialog.write_file()
        return conversation.turn.model_copy(update={"rejected": FILE_WAS_CHANGED})
    return conversation.answer(words, question=asked.id, by="person")


def _words(said: Approval | Reply) -> str:
    """A change wins over a ticked box: "yes, but stricter" approves nothing."""
    if isinstance(said, Reply):
        return said.answer
    if said.change.strip() and explicit(said.change) is None:
        return said.change
    return "yes" if said.approve and explicit(said.change) is not False else "no"
