"""The conversation on the practice workspace, which lives only as long as the command."""

import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ...common.display import Text
from ...conversation import Conversation
from ...practice import sample_app
from ...practice.samples import CHAT, RAG, open_samples
from ...practice.server import PracticeServer
from ...settings import Settings
from ..script import Script
from ..terminal.screen import Screen
from .chat import converse
from .demo_ending import show_particular_failure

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


def demo(screen: Screen, settings: Settings, *, auto: bool, serve: bool) -> int:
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
            conversation = None if serve else Conversation.start(by="script" if auto else "person", settings=practice)
        if conversation:
            exit_code = converse(screen, conversation, AUTO if auto else None, resumable=False)
            if exit_code == 0 and samples.has_only_support:
                with suppress(KeyboardInterrupt, EOFError):
                    show_particular_failure(screen, practice, may_ask=screen.is_interactive and not auto)
            screen.say("That was practice. For your own project, set LANGSMITH_API_KEY.")
            return exit_code
        screen.say("Serving until Ctrl-C. In another terminal:")
        variables = {"ENDPOINT": server.url, "API_KEY": server.api_key, "WORKSPACE_ID": server.workspace_id}
        screen.say("export " + " ".join(f"LANGSMITH_{name}={value}" for name, value in variables.items()))
        threading.Event().wait()
        return 0
