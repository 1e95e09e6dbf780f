"""Serves the read-only tools that evalsmith's own model has. Here each is also told which runs to read."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from ...errors import BadInput
from ...exploring.explorer import Explorer
from ...exploring.tools import Tool
from .jobs import Pages
from .results import Returned
from .tools import Call, Tools

PAGE_BYTES = 12_000
"""More than other results get, so that a usual transcript takes one or two calls."""
SOURCES = {
    "project": "A LangSmith project. Give one of project, traces and dataset",
    "traces": "The path of an export",
    "dataset": "A LangSmith dataset",
}


def exploring_tool(tools: Tools, kind: type[Tool]) -> Callable[..., Any]:
    async def explore(
        ctx: Call, project: str | None, traces: str | None, dataset: str | None, **arguments: Any
    ) -> Returned:
        tool = kind(**arguments)

        def work() -> Pages:
            with tools.sources.using((project, traces, dataset)) as source:
                text = tool.result(Explorer(tools.settings, source, allowance=tools.allowance), PAGE_BYTES)

            def only_page(page: int) -> Returned:
                if page not in (1, tool.page):
                    raise BadInput(f"For another page, call {kind.name} again with `page`.")
                return Returned(text=tools.settings.without_keys(text))

            return only_page

        return await tools.result(ctx, Returned, tools.jobs.add(work))

    explore.__name__, explore.__doc__ = kind.name, inspect.getdoc(kind)
    explore.__signature__ = _signature(kind)  # type: ignore[attr-defined]
    return explore


def _signature(kind: type[Tool]) -> inspect.Signature:
    """The SDK makes a tool's schema from its function's signature."""
    by_name = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("ctx", by_name, annotation=Call)]
    for name, field in kind.model_fields.items():
        default = inspect.Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)
        annotation = Annotated[field.rebuild_annotation(), Field(description=field.description)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, by_name, default=default, annotation=annotation))
    for name, description in SOURCES.items():
        optional_text = Annotated[str | None, Field(description=description)]
        parameters.append(inspect.Parameter(name, by_name, default=None, annotation=optional_text))
    return inspect.Signature(parameters, return_annotation=Returned)
