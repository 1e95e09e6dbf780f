"""Imports the user's own code, which runs outside the sandbox."""

import asyncio
import importlib
import inspect
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from dotenv import load_dotenv

from ..errors import BadInput
from ..traces.masking import preview

MAX_CONCURRENCY = 64
JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


def load_object(spec: str, folder: Path) -> Any:
    """`module:object`, or `path/to/file.py:object`."""
    refuse_javascript(spec, folder)
    place, _, attribute = spec.rpartition(":")
    if not place or not attribute:
        raise BadInput(f"{spec!r} is not MODULE:OBJECT, as in agent:graph.")
    name = ".".join(Path(place).with_suffix("").parts) if place.endswith(".py") else place
    module = _guarded(place, folder, lambda: importlib.import_module(name))
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        raise BadInput(f"{place} has no {attribute!r}.") from None


def refuse_javascript(spec: str, folder: Path) -> None:
    place = spec.rpartition(":")[0] or spec
    module = folder / place.replace(".", "/").lstrip("/")
    if Path(f"{module}.py").is_file() or (module / "__init__.py").is_file():
        return
    has_script = any(Path(f"{module}{suffix}").is_file() for suffix in JAVASCRIPT_SUFFIXES)
    if has_script or place.lower().endswith(JAVASCRIPT_SUFFIXES):
        raise BadInput(
            f"{place} is a JavaScript or TypeScript agent, and evalsmith runs only Python ones. Run its experiment "
            "with LangSmith's JavaScript SDK: evaluators that you `evalsmith upload` to the dataset will score it."
        )


def load_file(path: Path, folder: Path) -> dict[str, Any]:
    sys.path.append(str(path.parent))
    return _guarded(path.name, folder, lambda: runpy.run_path(str(path), run_name=path.stem))


def settled(value: Any) -> Any:
    """Awaits it if need be. All examples share one loop, since an async client cannot move between loops."""
    return asyncio.run_coroutine_threadsafe(_awaited(value), _loop()).result() if inspect.isawaitable(value) else value


def described(error: BaseException, folder: Path) -> str:
    """With the last line of the user's own that it passed through."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(folder) and "site-packages" not in frame.filename
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return preview(f"{type(error).__name__}: {error}", 300) + place


def _guarded[T](what: str, folder: Path, load: Callable[[], T]) -> T:
    load_dotenv(folder / ".env", encoding="utf-8-sig")  # the agent needs its own keys
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        return load()
    except (Exception, SystemExit) as error:
        raise BadInput(f"Cannot import {what}: {described(error, folder)}") from None


async def _awaited(value: Coroutine[Any, Any, Any] | Any) -> Any:
    return await value


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(4 * MAX_CONCURRENCY))  # a graph's sync nodes run there

    def run() -> None:
        while True:
            with suppress(SystemExit):  # one example's sys.exit stops the loop, as well as its own task
                loop.run_forever()

    threading.Thread(target=run, daemon=True).start()
    return loop
