"""The conversation on the practice workspace, which lives only as long as the command."""

import shlex
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...common.display import Text
from ...conversation import Conversation
from ...errors import InfrastructureError
from ...practice import sample_app
from ...practice.samples import CHAT, RAG, Samples, open_samples
from ...practice.server import PracticeServer
from ...settings import Settings
from ..script import Script
from ..terminal.screen import Screen
from .chat import converse
from .demo_ending import show_particular_failure
from .demo_week_two import show_report, skip_ahead, wants_to_skip_ahead

AUTO = Script(
    {
        "project": sample_app.PROJECT,
        "application": "Answers questions about orders and refunds",
        "concern": "Replies that are empty",
        "never": "Revealing a card number",
        "choice": "recommended",
        "approve_config": "yes",
        "sampling_rate": "1.0",
        "approve_attach": "yes",
    }
)


def demo(screen: Screen, settings: Settings, *, auto: bool, serve: bool, week_two: bool = False) -> int:
    model = settings if settings.has_model and not auto else None
    judges = f"Drafts and judges use your model, {settings.model}." if model else "With no model, only code can score."
    notice = (
        f"Practice: a stand-in for LangSmith on this machine, with a sample support agent. Nothing is kept. {judges}"
    )
    screen.show(Text(text=notice, tone="heading"))
    if not auto:
        others = f"Also here: {CHAT.name} has whole conversations, and {RAG.name} answers from documents."
        screen.show(Text(text=others, tone="quiet"))
    with PracticeServer(model) as server, TemporaryDirectory(prefix="evalsmith-demo-") as folder:
        with screen.working():
            samples = open_samples(server)
        practice = server.settings(Path(folder))
        if week_two:
            _attach_unseen(screen, practice)
            skip_ahead(screen, server)
        if serve:
            return _serve(screen, server, practice.folder if week_two else None)
        if week_two:
            exit_code = _come_back(screen, practice, auto=auto)
        else:
            exit_code = _first_visit(screen, practice, samples, auto=auto)
            if exit_code == 0 and screen.is_interactive and not auto and wants_to_skip_ahead(screen, server):
                skip_ahead(screen, server)
                exit_code = _come_back(screen, practice, auto=False)
        screen.say("That was practice. For your own project, set LANGSMITH_API_KEY.")
        return exit_code


def _first_visit(screen: Screen, practice: Settings, samples: Samples, *, auto: bool) -> int:
    with screen.working():
        conversation = Conversation.start(by="script" if auto else "person", settings=practice)
    exit_code = converse(screen, conversation, AUTO if auto else None, resumable=False)
    if exit_code == 0 and samples.has_only_support:
        with suppress(KeyboardInterrupt, EOFError):
            show_particular_failure(screen, practice, may_ask=screen.is_interactive and not auto)
    return exit_code


def _attach_unseen(screen: Screen, practice: Settings) -> None:
    """The conversation of `demo --auto`, so that the folder holds what a first visit leaves."""
    silent = Screen(as_json=False)
    silent.console.quiet = True
    with screen.working():
        conversation = Conversation.start(by="script", settings=replace(practice, model_key=None))
        if converse(silent, conversation, AUTO, resumable=False):
            raise InfrastructureError("The demo's first conversation did not finish. `evalsmith demo --auto` shows it.")
    names = ", ".join(built.name for built in conversation.turn.evaluators)
    screen.show(Text(text=f"Attached {names} to {sample_app.PROJECT}, as `evalsmith demo --auto` does."))


def _come_back(screen: Screen, practice: Settings, *, auto: bool) -> int:
    show_report(screen, practice)
    if auto:
        return 0
    screen.say(f"$ evalsmith chat --project {sample_app.PROJECT}\n", tone="quiet")
    with screen.working():
        conversation = Conversation.start(sample_app.PROJECT, settings=practice)
    return converse(screen, conversation, None, resumable=False)


def _serve(screen: Screen, server: PracticeServer, folder: Path | None) -> int:
    screen.say("Serving until Ctrl-C. In another terminal:")
    variables = {"ENDPOINT": server.url, "API_KEY": server.api_key, "WORKSPACE_ID": server.workspace_id}
    screen.say("export " + " ".join(f"LANGSMITH_{name}={value}" for name, value in variables.items()))
    if folder:
        screen.say("To work with the evaluator's file and cases, which go when this stops:")
        screen.say(f"cd {shlex.quote(str(folder))}")
    threading.Event().wait()
    return 0
