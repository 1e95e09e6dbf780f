"""Start, answer, resume: the one API that every front end drives."""

import asyncio
import contextvars
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command
from langsmith import tracing_context

from .common import progress
from .common.arguments import checked, require_type
from .common.display import Block
from .common.records import Data
from .errors import BadInput, InfrastructureError
from .evaluators.candidates import Proposal
from .graph import Graph, build_graph
from .manage.plan import Write
from .settings import Settings
from .sources import require_one_source
from .sources.given import Traces, lasting_export
from .steps import checkpoints
from .steps.questions import DATASET_PREFIX, Answer, Question, Speaker
from .steps.state import Start, State
from .steps.work_state import Built

MAX_ANSWER_CHARACTERS = 100_000

_graph_for = lru_cache(maxsize=4)(build_graph)


class Turn(Data):
    """Where a conversation stands."""

    conversation: str
    question: Question | None
    """None when it has finished, or was cut off in mid-step and must be resumed."""
    shown: list[Block]
    """What happened since the last answer."""
    rejected: str | None
    """Why the last answer could not be used."""
    finished: bool
    exit_code: int
    dry_run: bool
    evaluators: list[Built]
    planned_writes: list[Write]
    script_answers: dict[str, int]


class Conversation:
    """`turn` is as this object last saw it. An answer goes to that turn's question or to none."""

    turn: Turn

    def __init__(self, conversation_id: str, settings: Settings) -> None:
        self.id, self.settings = conversation_id, settings
        self._config: RunnableConfig = {"configurable": {"thread_id": conversation_id}, "recursion_limit": 200}

    @classmethod
    @checked
    def start(
        cls,
        project: str | None = None,
        *,
        dataset: str | None = None,
        traces: Traces | None = None,
        dry_run: bool = False,
        by: Speaker = "person",
        settings: Settings | None = None,
    ) -> Self:
        conversation = cls(checkpoints.new_id(), settings or Settings.load())
        export = lasting_export(traces, conversation.settings.folder)
        require_one_source(project or export, None, dataset)  # an export may say which project it is from
        start = Start(
            project=DATASET_PREFIX + dataset if dataset else project,
            traces=str((conversation.settings.folder / export).resolve()) if export else None,
            dry_run=dry_run or bool(export),
            by=by,
        )
        with checkpoints.exclusively(conversation.settings.folder, conversation.id):
            conversation._advance(start.model_dump())
        return conversation

    @classmethod
    @checked
    def open(cls, conversation_id: str | None = None, *, settings: Settings | None = None) -> Self:
        """Changes nothing. With no id, the latest unfinished conversation."""
        settings = settings or Settings.load()
        saved = checkpoints.saved_ids(settings.folder)
        if conversation_id and conversation_id not in saved:
            known = f"The latest are {', '.join(saved[:3])}." if saved else "None is saved there."
            raise BadInput(f"There is no conversation {conversation_id!r} in {settings.folder}. {known}")
        for each in [conversation_id] if conversation_id else saved:
            conversation = cls(each, settings)
            if not conversation.refresh().finished or conversation_id:
                return conversation
        # The last one may have been cut off after its final step, and its result is still wanted.
        if saved and (conversation := cls(saved[0], settings)).refresh().evaluators:
            return conversation
        raise BadInput(f"There is no unfinished conversation in {settings.folder}. Start one with `evalsmith chat`.")

    @classmethod
    def resume(cls, conversation_id: str | None = None, *, settings: Settings | None = None) -> Self:
        conversation = cls.open(conversation_id, settings=settings)
        conversation.carry_on()
        return conversation

    @property
    def question(self) -> Question | None:
        return self.turn.question

    def refresh(self) -> Turn:
        with self._graph() as graph:
            snapshot = graph.get_state(self._config)
            self._require_known_steps(graph)
        state = State.model_validate(snapshot.values)
        asked = snapshot.interrupts[0].value if snapshot.interrupts else {"question": None}
        told = {"conversation": self.id, "finished": not snapshot.tasks}
        self.turn = Turn.model_validate(
            {field: getattr(state, field, None) for field in Turn.model_fields} | told | asked
        )
        return self.turn

    def carry_on(self) -> Turn:
        """Finishes a step that was cut off, up to the next question."""
        with checkpoints.exclusively(self.settings.folder, self.id):
            return self.turn if self.refresh().finished else self._advance(None)

    def answer(
        self,
        text: str = "",
        *,
        question: str | None = None,
        by: Speaker = "person",
        proposals: Sequence[Proposal] | None = None,
        draft: str | None = None,
    ) -> Turn:
        """`question` is the id or key of the question meant. By default, the one in `turn`."""
        if not isinstance(text, str):
            raise BadInput(f'An answer is text, such as "yes" or "0.25", not {text!r}.')
        require_type("question", question, str | None)
        require_type("by", by, Speaker)
        require_type("proposals", proposals, Sequence[Proposal | dict[str, Any]] | None)
        require_type("draft", draft, str | None)
        if len(text) + len(draft or "") > MAX_ANSWER_CHARACTERS:
            raise BadInput(f"An answer can have at most {MAX_ANSWER_CHARACTERS:,} characters.")
        seen = self.question
        meant = seen.id if seen and question in (None, seen.key) else question
        with checkpoints.exclusively(self.settings.folder, self.id):
            self.expect(meant)
            text, draft = self.settings.without_keys(text), draft and self.settings.without_keys(draft)
            answer = Answer(text=text, by=by, proposals=list(proposals) if proposals else None, draft=draft)
            return self._advance(Command(resume=answer.model_dump(mode="json")))

    def expect(self, question_id: str | None) -> Question:
        """The open question, provided that it is this one."""
        if (now := self.refresh().question) is None:
            raise BadInput(
                f"Conversation {self.id} {'has finished' if self.turn.finished else 'must be resumed first'}."
            )
        if question_id != now.id:
            raise BadInput(f"That is not the open question, so nothing changed. Open now: {now.id}: {now.text}")
        return now

    @classmethod
    async def astart(cls, project: str | None = None, **options: Any) -> Self:
        return await asyncio.to_thread(cls.start, project, **options)

    @classmethod
    async def aresume(cls, conversation_id: str | None = None, *, settings: Settings | None = None) -> Self:
        return await asyncio.to_thread(cls.resume, conversation_id, settings=settings)

    async def aanswer(self, text: str = "", **options: Any) -> Turn:
        return await asyncio.to_thread(self.answer, text, **options)

    def _advance(self, given: Any) -> Turn:
        def run() -> None:
            # Users set LANGSMITH_TRACING for their own application; evalsmith never traces itself.
            with self._graph(will_write=True) as graph, tracing_context(enabled=False), progress.listening(listener):
                graph.invoke(given, self._config, durability="sync")

        listener = progress.listener()
        try:
            # An empty context, so that a calling graph's callbacks and checkpoints do not reach into this one.
            contextvars.Context().run(run)
        except (InfrastructureError, OSError) as error:
            raise InfrastructureError(f"{error}\n{self.standing()}") from None
        return self.refresh()

    def standing(self) -> str:
        """What exists in LangSmith so far, and how to go on."""
        try:
            with self._graph() as graph:
                snapshot = graph.get_state(self._config)
        except (InfrastructureError, OSError):
            return f"Once that is fixed, continue with: evalsmith chat --resume {self.id}"
        state = State.model_validate(snapshot.values)
        made = state.ids_in_langsmith
        exists = f"So far LangSmith has {', '.join(made)}." if made else "No write to LangSmith has been confirmed."
        if not state.dry_run and set(snapshot.next) & {"build", "attach", "add_examples", "remove"}:
            exists += " The last write may have arrived; resuming checks, and makes no duplicate."
        return f"{exists} Once that is fixed, continue with: evalsmith chat --resume {self.id}"

    def _require_known_steps(self, graph: Graph) -> None:
        """LangGraph takes a conversation that waits at a node which it lacks for a finished one."""
        assert isinstance(graph.checkpointer, BaseCheckpointSaver)
        saved = graph.checkpointer.get(self._config)
        for channel in saved["channel_values"] if saved else ():
            if channel.startswith("branch:to:") and channel not in graph.channels:
                raise BadInput(
                    f"Conversation {self.id} waits at the step {channel.removeprefix('branch:to:')}, which this "
                    "evalsmith does not have. Open it with the release that saved it."
                )

    @contextmanager
    def _graph(self, *, will_write: bool = False) -> Iterator[Graph]:
        with checkpoints.saver(self.settings.folder, self.id, will_write=will_write) as saver:
            yield _graph_for(self.settings).copy({"checkpointer": saver})
