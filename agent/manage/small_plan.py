"""What the plans for small writes share: each is shown, approved by its fingerprint, and only then written."""

from abc import ABC, abstractmethod

from ..common.records import Data
from ..workspace.api import Api
from .plan import NotApproved, Write


class SmallPlan(Data, ABC):
    dry_run: bool = False

    @property
    @abstractmethod
    def subject(self) -> str:
        """What is approved, to follow "This"."""

    @property
    @abstractmethod
    def writes(self) -> list[Write]: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str: ...

    @abstractmethod
    def _carry_out(self, api: Api) -> None:
        """It may be repeated after a fault."""

    @property
    def is_needed(self) -> bool:
        return bool(self.writes)

    def write(self, api: Api | None, approved: str | None) -> None:
        if approved != self.fingerprint:
            raise NotApproved(f"This {self.subject} was not approved.")
        if api is not None and not self.dry_run:
            self._carry_out(api)
