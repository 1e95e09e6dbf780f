"""The `allow_spending` tool: only the person can raise what `backtest` and `try_draft` may spend on judges."""

from collections.abc import Callable
from typing import Annotated, Any

from mcp.server.mcpserver import Elicit, ElicitationResult, Resolve
from pydantic import Field

from ...backtest.allowance import QUOTE_MARGIN, Quote, in_words
from ...backtest.cost import ASK_ABOVE_USD, is_priced
from ...common.display import Facts
from ...common.records import fingerprint
from ...steps.questions import Question
from .dialog import Consent, Dialog
from .results import Returned
from .tools import Call, Tools, can_elicit

MOST_USD = 1000
_INSTEAD = (
    "Do not ask again unless the user wants it. Code evaluators cost nothing. "
    "The user can backtest a judge themselves in a terminal, where they are asked about its price."
)


def spending_tool(tools: Tools) -> Callable[..., Any]:
    async def ask_person(ctx: Call, usd: float) -> Elicit[Consent] | None:
        return Elicit(_dialog(tools, usd).message(), Consent) if can_elicit(ctx) else None

    async def allow_spending(
        ctx: Call,
        said: Annotated[ElicitationResult[Consent], Resolve(ask_person)],
        usd: Annotated[float, Field(ge=0.01, le=MOST_USD, description="From now on, in dollars")] = ASK_ABOVE_USD,
    ) -> Returned:
        """Ask the user to let `backtest` and `try_draft` spend more on judges. Together they stop at $1 until then."""
        if not can_elicit(ctx):
            return Returned(text="Only the user can allow that, and this client has no dialog.", next=_INSTEAD)
        if refusal := _dialog(tools, usd).refusal(said):
            return Returned(text=refusal, next=_INSTEAD)
        tools.allowance.grant(Quote(usd / QUOTE_MARGIN))  # this is a limit and not an estimate, so it has no margin
        allowed = amount(tools.settings.model, usd)
        return Returned(text=f"The user allowed {allowed} more.", next="Repeat the call that was stopped.")

    return allow_spending


def _dialog(tools: Tools, usd: float) -> Dialog:
    facts = {"model": tools.settings.model, "spent so far": amount(tools.settings.model, tools.allowance.spent)}
    text = f"Let your assistant spend up to {amount(tools.settings.model, usd)} more on trying and backtesting judges?"
    question = Question(
        key="approve_spending", id=fingerprint(facts, text), text=text, details=[Facts(facts=facts)], is_approval=True
    )
    return Dialog(tools.settings, "spending", question)


def amount(model: str, usd: float) -> str:
    said = in_words(model, usd)
    return said if is_priced(model) else f"{said} (at an unknown price)"
