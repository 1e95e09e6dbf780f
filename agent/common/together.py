"""Work that mostly waits, such as reads from LangSmith, done side by side."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial

from .background import finished_soon, in_background

AT_ONCE = 8


def result_of[T](future: Future[T]) -> T:
    """Waits for it in a way that Ctrl-C can end."""
    while not finished_soon([future]):
        pass
    return future.result()


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. Of several errors, the earliest item's is raised, and no more work is begun."""
    items = list(items)
    if len(items) == 1:
        return [work(items[0])]
    results: list[R] = []
    begun: deque[Future[R]] = deque()
    for item in items:
        if len(begun) == AT_ONCE:
            results.append(result_of(begun.popleft()))
        begun.append(in_background(partial(work, item)))
    return results + [result_of(future) for future in begun]


def together[R](*works: Callable[[], R]) -> list[R]:
    return side_by_side(lambda work: work(), works)
