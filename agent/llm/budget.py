"""What the calls to a model need of whoever pays for them."""

from typing import Protocol

from .endpoint import ModelUnavailable


class OutOfBudget(ModelUnavailable):
    """The call was not sent."""


class Budget(Protocol):
    def affords(self, request: str, calls: int = 1) -> bool:
        """Whether so many calls, each sending about this text, stay within the limit."""

    def record(self, request: str, input_tokens: int, output_tokens: int) -> None:
        """The counts are 0 if the endpoint reports none."""
