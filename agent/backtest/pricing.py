"""Puts traffic, tokens and the failure rate together, to price a rule."""

from collections.abc import Sequence

from ..traces.records import Run
from ..workspace.definitions import Definition, JudgeDefinition
from .cost import ASSUMED_OUTPUT_TOKENS, Economics, dollars, price
from .judge.runner import estimated_tokens
from .results import Report


def economics_of(definition: Definition, runs: Sequence[Run], runs_per_day: float, report: Report | None) -> Economics:
    economics = Economics(runs_per_day=runs_per_day, basis="Code makes no model call.")
    if report and (judged := report.count("pass", "fail")):
        labelled = report.agreement.failure_rate if report.agreement else None
        economics.failure_rate = report.count("fail") / judged if labelled is None else labelled
    if isinstance(definition, JudgeDefinition):
        if report and report.usage and report.usage.input_tokens:
            tokens, how = (report.usage.input_tokens, report.usage.output_tokens), "measured"
        else:
            tokens, how = (estimated_tokens(definition.prompt, runs), ASSUMED_OUTPUT_TOKENS), "estimated"
        each = price(definition.model_name, *tokens)
        prices = "list prices" if each.known else "an assumed price, since its own is unknown"
        economics.usd_per_run = each.usd
        economics.basis = f"{sum(tokens):,.0f} tokens a run ({how}) on {definition.model_name}, at {prices}."
    return economics


def price_per_run(definition: Definition, runs: Sequence[Run]) -> str:
    """For an approval that comes before the sampling rate."""
    economics = economics_of(definition, runs, 0, None)
    if not economics.usd_per_run:
        return economics.basis
    return f"Scoring costs {dollars(1000 * economics.usd_per_run)} for each 1,000 runs."
