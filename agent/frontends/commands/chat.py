"""Drives a conversation from the keyboard or from a script."""

from pathlib import Path

from ...common.display import Text
from ...conversation import Conversation, Turn
from ...errors import INTERRUPTED, BadInput, EvalsmithError
from ...settings import Settings
from ...sources import require_one_source
from ...steps.questions import Question
from ..script import Script
from ..terminal.screen import Screen

MAX_SCRIPT_TURNS = 1000


def chat(
    screen: Screen,
    settings: Settings,
    *,
    project: str | None,
    dataset: str | None,
    traces: Path | None,
    script_file: Path | None,
    dry_run: bool,
    yes: bool,
    resume: str | None,
) -> int:
    """`resume` is an id, or empty for the latest conversation."""
    require_one_source(project, traces, dataset)
    if yes and not script_file:
        raise BadInput("--yes approves what a script says, so it needs --script.")
    has_source = bool(project or dataset or traces or resume is not None)
    script = Script.load(script_file, has_source=has_source, for_dataset=bool(dataset)) if script_file else None
    dry_run = dry_run or bool(traces) or bool(script and not yes)
    with screen.working():
        if resume is None:
            named = script.answers.get("project") if script and not dataset else None
            project = project or (named if isinstance(named, str) else None)
            conversation = Conversation.start(
                project,
                dataset=dataset,
                traces=traces,
                dry_run=dry_run,
                by="script" if script else "person",
                settings=settings,
            )
        else:
            conversation = Conversation.open(resume or None, settings=settings)
            _check_mode(conversation.turn, dry_run, yes)
            conversation.carry_on()
    return converse(screen, conversation, script)


def converse(screen: Screen, conversation: Conversation, script: Script | None, *, resumable: bool = True) -> int:
    later = f"To go on from here: evalsmith chat --resume {conversation.id}" if resumable else ""
    try:
        _until_finished(screen, conversation, script, later)
    except (KeyboardInterrupt, EOFError) as stop:
        screen.say(f"Stopped. {later}")
        screen.report(_document(conversation.turn))
        return INTERRUPTED if isinstance(stop, KeyboardInterrupt) or screen.is_interactive else BadInput.exit_code
    except EvalsmithError as error:
        screen.report(_document(conversation.turn) | {"error": conversation.settings.without_keys(str(error))})
        raise
    screen.report(_document(conversation.turn))
    return conversation.turn.exit_code


def _until_finished(screen: Screen, conversation: Conversation, script: Script | None, later: str) -> None:
    previous: Question | None = None
    answered = 0
    while True:
        turn = conversation.turn
        screen.show(*turn.shown)
        if turn.question is None:
            return
        question = turn.question
        if turn.rejected and answered:  # an earlier run's rejection says nothing of this script
            raise BadInput(f"{question.key}: {turn.rejected}\n{conversation.standing()}")
        if turn.rejected and not script:
            screen.show(Text(text=turn.rejected, tone="warning"))
        if not previous or previous.details != question.details:
            screen.show(*question.details)
        screen.pose(question)
        if script:
            text, answered = script.answer(turn, question.key), answered + 1
            is_withheld = script.withholds(turn, question.key)
            because = " (approve_attach is no, so nothing is created)" if is_withheld else ""
            screen.say(f"> {conversation.settings.without_keys(text) or question.default or ''}{because}\n")
            if answered > MAX_SCRIPT_TURNS:
                raise BadInput(f"The script goes round in circles at {question.key}.")
        else:
            if question.person_only:
                screen.require_terminal(f"{later}, in a terminal; or use --script." if later else "Use --auto.")
            text = screen.read(question)
        with screen.working():
            conversation.answer(text, by="script" if script else "person")
        previous = question


def _check_mode(turn: Turn, dry_run: bool, yes: bool) -> None:
    if dry_run and not turn.dry_run:
        raise BadInput(f"Conversation {turn.conversation} writes to LangSmith. A script needs --yes to go on with it.")
    if yes and turn.dry_run and not dry_run:
        raise BadInput(f"Conversation {turn.conversation} is a dry run. To write, start again without --resume.")


def _document(turn: Turn) -> dict[str, object]:
    return turn.model_dump(mode="json", include={"conversation", "finished", "dry_run", "evaluators", "planned_writes"})
