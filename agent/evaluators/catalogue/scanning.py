"""Inspects runs with the catalogue's own checks, so that the scan and an evaluator cannot disagree."""

from ...traces.inspection import inspect_runs

__all__ = ["inspect_runs"]
