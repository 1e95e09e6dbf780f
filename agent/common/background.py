"""Work on threads that the process does not wait for, so that Ctrl-C ends it at once.

A ThreadPoolExecutor will not do: Python joins its threads on the way out, however long their requests take.
"""

import contextvars
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

ABANDONABLE = "evalsmith-background"
"""The name of these threads."""
LONGEST_WAIT_SECONDS = 0.2


def in_background[T](work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # raised again in whoever waits for the result
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name=ABANDONABLE, daemon=True).start()
    return future


def finished_soon[T](pending: Iterable[Future[T]]) -> set[Future[T]]:
    """Perhaps none. Ctrl-C can be delivered to another thread, and then ends no wait of this one's."""
    return wait(pending, LONGEST_WAIT_SECONDS, FIRST_COMPLETED).done
