"""Runs evaluator code with no files, network or environment, under limits on time and memory."""

from .calls import Call, Fault, Invocation
from .metric import Metric, metric_of
from .process import start_early
from .scoring import as_it_would_arrive, call_each, score_runs

__all__ = [
    "Call",
    "Fault",
    "Invocation",
    "Metric",
    "as_it_would_arrive",
    "call_each",
    "metric_of",
    "score_runs",
    "start_early",
]
