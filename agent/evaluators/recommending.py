"""Ranks the catalogue for a person's concern, and says why when nothing in it measures that."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from ..traces.reading.reader import Reader
from ..traces.records import Group
from .candidates import MOST, Candidate, candidate_for, fitting_entries
from .catalogue import Entry
from .catalogue.concerns import entries_named, names_only
from .fields import Fields
from .generation.language import is_foreign


@dataclass
class Recommender:
    reader: Reader
    fields: Fields
    group: Group
    measured: Collection[str]
    concern: str
    never: str
    has_model: bool
    is_concern_met: bool
    """An evaluator was built for it in this conversation, and the person asks for another."""

    @cached_property
    def entries(self) -> list[Entry]:
        """Those that can read these runs, and are not attached already."""
        fitting = [entry for entry in fitting_entries(self.fields, self.measured) if not self._lacking(entry)]
        return [entry for entry in fitting if not (entry.is_english_only and self._is_mostly_foreign)]

    def ranked(self) -> list[Candidate]:
        """By the person's words first, and then by what the traces show to be failing."""
        concerned, forbidden = entries_named(self.concern), entries_named(self.never)
        counts = {finding.kind: finding.count for finding in self.group.findings}

        def claim(entry: Entry) -> tuple[int, ...]:
            is_named = entry in concerned or entry in forbidden
            # With no model a judge cannot be backtested, so code that also meets the concern comes first.
            can_be_tested = self.has_model or not entry.needs_a_model
            return (
                entry in concerned,
                entry in forbidden,
                is_named and can_be_tested,
                counts.get(entry.finding or "", 0),
            )

        def candidate(entry: Entry) -> Candidate:
            reasons = []
            if entry in concerned:
                how_much = "the" if names_only(entry, self.concern) else "part of the"
                reasons.append(f"It measures {how_much} concern you named.")
            if entry in forbidden:
                reasons.append("It watches for what must never happen.")
            if entry.finding in counts:
                reasons.append("The traces already show this failure.")
            made = candidate_for(entry, self.fields, " ".join([*reasons, entry.approach]))
            made.can_be_recommended = bool(reasons) if self.is_concern_met else entry in concerned
            return made

        return [candidate(entry) for entry in sorted(self.entries, key=claim, reverse=True)[:MOST]]

    def obstacles(self) -> list[str]:
        """Why each entry that the concern names is not on offer."""
        if self.is_concern_met:
            return []
        return [self._obstacle(entry) for entry in entries_named(self.concern) if entry not in self.entries]

    def _obstacle(self, entry: Entry) -> str:
        if lacking := self._lacking(entry):
            return f"{entry.name} is made for your concern, but these root runs hold no {' or '.join(lacking)}."
        if entry.is_english_only and self._is_mostly_foreign:
            return f"{entry.name} reads only English, and most of these replies are not in English. That takes a judge."
        return f"{entry.name} is made for your concern, but an evaluator of a like name is already attached."

    def _lacking(self, entry: Entry) -> list[str]:
        if entry.needs and not any(map(entry.needs.is_in, self.reader.readings)):
            return [entry.needs.name]
        return entry.lacking(self.fields)

    @cached_property
    def _is_mostly_foreign(self) -> bool:
        answers = [reading.answer for reading in self.reader.readings if reading.answer]
        return sum(map(is_foreign, answers)) > len(answers) / 2
