"""The conversation on the practice workspace, which lives only as long as the command."""

import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ...common.display import Text
from ...conversation import Conversation
from ...practice import sample_app
from ...practice.server import PracticeServer, Request, Response
from ...settings import Settings
from ..script import Script
from ..terminal.screen import Screen
from .chat import converse
from .demo_ending import show_particular_failure

NEW_TRACES = 12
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
    with PracticeServer(model) as server, TemporaryDirectory(prefix="evalsmith-demo-") as folder:
        with screen.working():
            sample_app.fill(server)
            server.intercept = _with_traffic(server)
            practice = server.settings(Path(folder))
            conversation = None if serve else Conversation.start(by="script" if auto else "person", settings=practice)
        if conversation:
            exit_code = converse(screen, conversation, AUTO if auto else None, resumable=False)
            if exit_code == 0:
                with suppress(KeyboardInterrupt, EOFError):
                    show_particular_failure(screen, practice, may_ask=screen.is_interactive and not auto)
            screen.say("That was practice. For your own project, set LANGSMITH_API_KEY.")
            return exit_code
        screen.say("Serving until Ctrl-C. In another terminal:")
        variables = {"ENDPOINT": server.url, "API_KEY": server.api_key, "WORKSPACE_ID": server.workspace_id}
        screen.say("export " + " ".join(f"LANGSMITH_{name}={value}" for name, value in variables.items()))
        threading.Event().wait()
        return 0


def _with_traffic(server: PracticeServer) -> Callable[[Request, Callable[[], Response]], Response]:
    """The sample agent gets new customers whenever someone looks for scores."""
    seeds = count(1)

    def intercept(request: Request, serve: Callable[[], Response]) -> Response:
        if request.path.endswith("/logs/v2") and not request.flag("backfill"):
            sample_app.send_traffic(server, NEW_TRACES, next(seeds))
        return serve()

    return intercept
