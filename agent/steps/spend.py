"""What a conversation has spent on the model, and what it may."""

from ..backtest.allowance import Allowance, charge_at_most, charge_for
from ..backtest.cost import ASK_ABOVE_USD, dollars, is_priced
from ..backtest.tokens import Tokens, assumed_reply_tokens, tokens_in
from ..common.display import counted
from ..common.records import Data
from ..llm.endpoint import MAX_REPLY_TOKENS

USUAL_TASK = Tokens(sent=60_000, received=3_000)
"""Reading some runs and then answering, proposing or drafting."""
REPLY_TOKENS = 1000
"""A draft or a set of cases, beyond what a verdict takes."""


class Spend(Data):
    calls: int = 0
    tokens: float = 0
    charge: float = 0
    """Dollars, or for a model with no known price, what stands in for them."""
    limit: float = ASK_ABOVE_USD
    declined_at_turn: int | None = None

    @property
    def left(self) -> float:
        return max(self.limit - self.charge, 0)

    def allow(self, more: float) -> None:
        self.limit = max(self.limit, self.charge + more)

    def draw_on(self, allowance: Allowance) -> None:
        """The allowance gets what is left, and what it pays is counted here."""
        allowance.limit, allowance.on_pay = allowance.spent + self.left, self._add

    def _add(self, charge: float, call: Tokens) -> None:
        self.calls += 1
        self.tokens += call.total
        self.charge += charge

    def has_room_for(self, charge: float) -> bool:
        return self.charge + charge <= self.limit

    def summary(self, model: str) -> str:
        usd = dollars(self.charge) if is_priced(model) else "an unknown price"
        return f"{counted(self.calls, 'call')} to {model}, {self.tokens:,.0f} tokens, at {usd}"


class TaskBudget:
    """The budget of one task. A judge that the model tries draws on the same allowance."""

    def __init__(self, spend: Spend, model: str) -> None:
        self._model = model
        self.allowance = Allowance()
        spend.draw_on(self.allowance)

    def affords(self, request: str, calls: int = 1) -> bool:
        """They are sent in turn, so only the next need have room for the longest reply."""
        usual = self._expected(request)
        at_most = charge_at_most(self._model, Tokens(usual.sent, MAX_REPLY_TOKENS))
        return at_most + (calls - 1) * charge_for(self._model, usual) <= self.allowance.left

    def record(self, request: str, input_tokens: int, output_tokens: int) -> None:
        self.allowance.pay_for_reply(self._model, self._expected(request), input_tokens, output_tokens)

    def _expected(self, request: str) -> Tokens:
        return Tokens(tokens_in(request), assumed_reply_tokens(self._model) + REPLY_TOKENS)
