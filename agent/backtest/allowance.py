"""What may be spent on model calls, and the check that each call makes before it is sent."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..common.display import counted
from ..errors import BadInput
from .cost import ASK_ABOVE_USD, dollars, is_priced, price
from .tokens import Tokens

QUOTE_MARGIN = 1.25
UNPRICED_TOKENS_PER_DOLLAR = 300_000
"""A model with no known price is limited by tokens: enough for an ordinary backtest, and never shown as a price."""


class AllowanceReached(BadInput):
    """No further call is sent. The verdicts that were paid for are cached."""


@dataclass(frozen=True)
class Quote:
    """What some calls will cost, before they are made."""

    charge: float = 0
    """What they take from an allowance."""
    text: str = ""


def charge_for(model: str, call: Tokens) -> float:
    usd = price(model, call)
    return call.total / UNPRICED_TOKENS_PER_DOLLAR if usd is None else usd


def charge_at_most(model: str, call: Tokens) -> float:
    """A prompt's tokens are an estimate until the call is paid for, so it gets the same margin as a quote."""
    return charge_for(model, call) + (QUOTE_MARGIN - 1) * charge_for(model, Tokens(call.sent))


def in_words(model: str, charge: float) -> str:
    return dollars(charge) if is_priced(model) else f"{charge * UNPRICED_TOKENS_PER_DOLLAR:,.0f} tokens"


def quote_for(subject: str, model: str, calls: Iterable[Tokens]) -> Quote:
    calls = list(calls)
    charge = sum(charge_for(model, call) for call in calls)
    if not is_priced(model):
        cost = f"about {sum(call.total for call in calls):,.0f} tokens, at an unknown price"
    else:
        cost = f"{dollars(charge)}, estimated"
    return Quote(charge, f"{subject} takes up to {counted(len(calls), 'call')} to {model}: {cost}.")


class Allowance:
    """Shared by every call of one command, from any thread."""

    def __init__(self, limit: float = ASK_ABOVE_USD) -> None:
        self.limit = limit
        self.spent = 0.0
        self.was_reached = False
        self.on_pay: Callable[[float, Tokens], None] = lambda charge, call: None
        self._in_flight: list[float] = []
        self._changed = threading.Condition()

    @property
    def left(self) -> float:
        return max(self.limit - self.spent, 0)

    def covers(self, quote: Quote) -> bool:
        return quote.charge <= self.left

    def grant(self, quote: Quote) -> None:
        """A yes allows about what was quoted, and not any amount."""
        self.limit = max(self.limit, self.spent + QUOTE_MARGIN * quote.charge)
        self.was_reached = False

    def pay(self, model: str, call: Tokens) -> None:
        with self._changed:
            charge = charge_for(model, call)
            self.spent += charge
            self.on_pay(charge, call)

    def pay_for_reply(self, model: str, expected: Tokens, sent: int, received: int) -> None:
        """An endpoint that reports no usage is taken to have used what was expected."""
        self.pay(model, Tokens(sent, received) if sent else expected)

    @contextmanager
    def room_for(self, model: str, expected: Callable[[], Tokens]) -> Iterator[int]:
        """Gives the most tokens that the reply may take.

        The longest reply is held back while the call is out, so that calls sent together cannot pass the limit
        together. Where too little is left for that, the call goes alone, with a reply no longer than can be paid for.

        `expected` is asked only after any wait, during which other calls may have corrected it.
        """
        from ..llm.client import ReplyCutOff  # a backtest of code does not pay to import these
        from ..llm.endpoint import MAX_REPLY_TOKENS

        def dearest() -> float:
            return charge_at_most(model, Tokens(expected().sent, MAX_REPLY_TOKENS))

        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight or sum(self._in_flight) + dearest() <= self.left)
            if self.was_reached or charge_at_most(model, expected()) > self.left:
                self.was_reached = True
                raise self.stopped(model)
            longest = self._longest_reply(model, expected().sent, MAX_REPLY_TOKENS)
            held = dearest()
            self._in_flight.append(held)
        try:
            yield longest
        except ReplyCutOff:
            if longest == MAX_REPLY_TOKENS:
                raise
            self.was_reached = True  # the limit cut it off, which is no fault of the model's
            raise self.stopped(model) from None
        finally:
            with self._changed:
                self._in_flight.remove(held)
                self._changed.notify_all()

    def _longest_reply(self, model: str, sent: float, most: int) -> int:
        def charge(length: int) -> float:
            return charge_at_most(model, Tokens(sent, length))

        if charge(most) <= self.left:
            return most
        return max(bisect_right(range(1, most), self.left, key=charge), 1)

    def stopped(self, model: str) -> AllowanceReached:
        spent, limit = in_words(model, self.spent), in_words(model, self.limit)
        return AllowanceReached(f"Stopped after {spent} of the {limit} allowed. The verdicts so far are kept.")
