"""Runs evaluator code with no files, network or environment, under limits on time and memory."""

from .calls import Call, Fault, Invocation
from .metric import Metric, metric_of
from .scoring import call_each, score_runs

__all__ = ["Call", "Fault", "Invocation", "Metric", "call_each", "metric_of", "score_runs"]
