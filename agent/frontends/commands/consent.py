"""Asks before model calls cost more than is allowed, and again if they turn out dearer than was quoted."""

from collections.abc import Callable

from ...backtest.allowance import Allowance, AllowanceReached, Quote
from ...backtest.engine import Backtest
from ...backtest.results import Report
from ...backtest.tester import Improvement
from ...common.display import Text
from ..terminal.screen import Screen


def run_with_consent(screen: Screen, test: Backtest, *, yes: bool) -> Report:
    return with_consent(screen, test.tester.allowance, test.quote, test.run, yes=yes)


def improve_with_consent(screen: Screen, test: Backtest, *, yes: bool) -> Improvement:

    return with_consent(screen, test.tester.allowance, test.quote_improvement, test.improve, yes=yes)


def get_consent(screen: Screen, allowance: Allowance, quote: Quote, *, yes: bool) -> None:
    if quote.text:
        screen.show(Text(text=quote.text))
    if allowance.covers(quote) and not allowance.was_reached:
        if yes:
            allowance.grant(quote)
        return
    if not screen.confirm("Go ahead?", yes=yes):
        raise KeyboardInterrupt
    allowance.grant(quote)


def get_consent_again(screen: Screen, allowance: Allowance, quote: Quote, why: str) -> None:
    """A --yes was for the first quote, so it does not answer for this one."""
    if not screen.is_interactive:
        raise AllowanceReached(f"{why} {quote.text} To allow that, run the command again with --yes.")
    screen.show(Text(text=why, tone="warning"))
    get_consent(screen, allowance, quote, yes=False)


def with_consent[T](
    screen: Screen, allowance: Allowance, quote: Callable[[], Quote], work: Callable[[], T], *, yes: bool
) -> T:
    get_consent(screen, allowance, quote(), yes=yes)
    while True:
        try:
            with screen.working():
                return work()
        except AllowanceReached as reached:
            get_consent_again(screen, allowance, quote(), str(reached))
