"""The prompt and reference files that ship with the package."""

from functools import cache
from importlib.resources import files
from string import Template

REFERENCES = ("langsmith-api", "trace-inspection", "evaluator-design")


def prompt(name: str, /, **variables: str) -> str:
    """Fill `prompts/NAME.md`. A missing variable raises KeyError."""
    return Template(_read("prompts", name)).substitute(variables).strip()


def reference(name: str) -> str:
    return _read("references", name)


@cache
def _read(folder: str, name: str) -> str:
    return files(f"evalsmith.{folder}").joinpath(f"{name}.md").read_text(encoding="utf-8")
