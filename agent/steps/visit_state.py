"""What a return visit remembers."""

from ..common.records import Data
from .errands import Errand


class LiveEvaluator(Data):
    name: str
    evaluator_id: str | None
    rule_id: str
    enabled: bool
    has_risen: bool


class ListedFailure(Data):
    run_id: str
    name: str
    """Of the evaluator that flagged it."""


class Visit(Data):
    live: list[LiveEvaluator]
    summary: str
    """What they have found, for the model."""
    errand: Errand | None = None
    focus: str | None = None
    """The evaluator that "it" means."""
    listing: Errand | None = None
    """What "show more" goes on with."""
    listed: list[ListedFailure] = []
    opened: ListedFailure | None = None
    """The failure that "that one" means."""
    to_label: list[ListedFailure] = []

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.live]

    def meant(self, name: str | None, verb: str) -> LiveEvaluator:
        """Raises ValueError where "it" could be several."""
        named = [each for each in self.live if each.name == (name or self.focus)]
        likely = named or [each for each in self.live if each.has_risen] or self.live
        if len(likely) > 1 and not named:
            raise ValueError(f'Say which, as in "{verb} {likely[0].name}". There are: {", ".join(self.names)}.')
        self.focus = likely[0].name
        return likely[0]

    def failures_meant(self, errand: Errand) -> list[ListedFailure]:
        """Empty where "that one" could be several. Raises ValueError for one that was not listed."""
        if not self.listed:
            raise ValueError('No failure has been listed yet. Say "show the failures" first.')
        meant = []
        for number in errand.numbers:
            if not (number == -1 or 1 <= number <= len(self.listed)):
                raise ValueError(f"There is no failure {number}: the list goes from 1 to {len(self.listed)}.")
            meant.append(self.listed[-1 if number == -1 else number - 1])
        for start in errand.run_ids:
            matching = [each for each in self.listed if each.run_id.startswith(start)]
            if len(matching) != 1:
                raise ValueError(f"{start} is not the id of exactly one listed failure. Give its number.")
            meant += matching
        if meant:
            return meant
        if self.opened:
            return [self.opened]
        return self.listed if len(self.listed) == 1 else []
