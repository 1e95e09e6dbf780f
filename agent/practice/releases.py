"""The sample support agent's releases. It is told which one to be by its run's metadata."""

from langchain_core.runnables import RunnableConfig, ensure_config

FIRST_RELEASE = "1.4.0"
HARMLESS_RELEASE = "1.4.1"
BAD_RELEASE = "1.5.0"
"""Loses two help articles, fails larger refunds, refuses changes, repeats look-ups and crashes on passwords."""


def as_release(version: str) -> RunnableConfig:
    return {"metadata": {"version": version}}


def is_bad_release() -> bool:
    """Asked from within a run of the agent."""
    return bool(ensure_config()["metadata"].get("version") == BAD_RELEASE)
