"""Work that mostly waits, such as reads from LangSmith, done side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice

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


def as_finished[T, R](work: Callable[[T], R], items: Iterable[T], at_once: int) -> Iterator[tuple[T, R]]:
    """Each item with its result, the quickest first. An item is taken from `items` only once it can be begun."""
    waiting = iter(items)
    begun: dict[Future[R], T] = {}
    while True:
        for item in islice(waiting, at_once - len(begun)):
            begun[in_background(partial(work, item))] = item
        if not begun:
            return
        for future in finished_soon(begun):
            yield begun.pop(future), future.result()
