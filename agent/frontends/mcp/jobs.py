"""Work that may outlast a tool call. It goes on in a thread, and its result or error is kept until it is fetched."""

import asyncio
import secrets
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from itertools import count

from ...common import progress
from ...errors import BadInput
from .results import Returned

PATIENCE_SECONDS = 40.0
"""Some clients give a tool call one minute."""
KEPT_AFTER_FETCHING = 20

type Pages = Callable[[int], Returned]
"""A result, of which any page can be had without doing the work again."""


class Job:
    def __init__(self, work: Callable[[], Pages], conversation: str | None) -> None:
        self.id, self.conversation = secrets.token_hex(4), conversation
        self.doing = ""
        self.fetched = False
        self._listeners: list[Callable[[str], None]] = []
        self._outcome: Future[Pages] = Future()
        # A daemon, so that the server ends with its client. A conversation that is cut off can be resumed.
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)

    @property
    def is_running(self) -> bool:
        return not self._outcome.done()

    async def fetch(self, tell: Callable[[int, str], Awaitable[None]]) -> Pages | None:
        """Starts the work if need be. Gives its result, raises its error, or gives None when patience runs out."""
        loop, steps = asyncio.get_running_loop(), count(1)

        async def pass_on(message: str) -> None:
            await tell(next(steps), message)

        def listen(message: str) -> None:
            asyncio.run_coroutine_threadsafe(pass_on(message), loop)

        self._listeners.append(listen)
        try:
            if self._thread.ident is None:
                self._thread.start()
            ending = asyncio.Event()
            self._outcome.add_done_callback(lambda _: loop.call_soon_threadsafe(ending.set))
            await asyncio.wait_for(ending.wait(), PATIENCE_SECONDS)
        except TimeoutError:
            return None
        finally:
            self._listeners.remove(listen)  # progress may be sent only while its call is open
        self.fetched = True
        return self._outcome.result()

    def _run(self, work: Callable[[], Pages]) -> None:
        try:
            with progress.listening(self._report):
                self._outcome.set_result(work())
        except BaseException as error:  # raised again for whoever fetches it
            self._outcome.set_exception(error)

    def _report(self, message: str) -> None:
        self.doing = message
        for listen in list(self._listeners):
            listen(message)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def add(self, work: Callable[[], Pages], conversation: str | None = None) -> Job:
        """`conversation` is the one that the work moves on."""
        fetched = [job.id for job in self._jobs.values() if job.fetched]
        for old in fetched[:-KEPT_AFTER_FETCHING]:
            del self._jobs[old]
        job = Job(work, conversation)
        self._jobs[job.id] = job
        return job

    def find(self, job_id: str) -> Job:
        if job_id not in self._jobs:
            raise BadInput(
                f"There is no job {job_id!r}; the server may have been restarted. "
                "For a conversation, call status. Otherwise, repeat the first call."
            )
        return self._jobs[job_id]

    def unfetched(self, conversation: str) -> Job | None:
        """The conversation's job that is still running, or else its last one if nobody has heard how that ended."""
        own = [job for job in self._jobs.values() if job.conversation == conversation]
        if running := [job for job in own if job.is_running]:
            return running[0]
        return own[-1] if own and not own[-1].fetched else None
