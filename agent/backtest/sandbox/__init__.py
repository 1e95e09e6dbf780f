"""Runs evaluator code with no files, network or environment, under limits on time and memory."""

from .calls import Call, Fault, Invocation, Part
from .metric import Metric, metric_of
from .scoring import as_it_would_arrive, call_each, call_in_parts, score_runs

__all__ = [
    "Call",
    "Fault",
    "Invocation",
    "Metric",
    "Part",
    "as_it_would_arrive",
    "call_each",
    "call_in_parts",
    "metric_of",
    "score_runs",
]
