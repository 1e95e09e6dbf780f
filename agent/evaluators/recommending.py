"""Ranks the catalogue for a person's concern, and says why when nothing in it measures that."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from .aims import Aim, Aims
from .candidates import MOST, Candidate, candidate_for, unmeasured_entries
from .catalogue import BY_NAME, Entry
from .catalogue.concerns import entries_named, names_only
from .generation.language import is_foreign
from .units import RUN

_TO_RETURN = {
    "context": 'the documents that it used, as in {"answer": ..., "documents": [...]}',
    "tools": "its tool calls with their results, as a list of messages in `messages`",
    "instructions": "its system prompt, as the first of its `messages`",
}


@dataclass
class Recommender:
    aims: Aims
    measured: Collection[str]
    concern: str
    never: str
    has_model: bool
    is_concern_met: bool
    """An evaluator was built for it in this conversation, and the person asks for another."""

    @cached_property
    def offers(self) -> dict[Entry, Aim]:
        """The entries that are not attached already, each aimed where it can read its data."""
        readable = [each for each in unmeasured_entries(self.measured) if not self._is_in_the_wrong_language(each)]
        aimed = [(entry, aim) for entry in readable if (aim := self._aim_for(entry))]
        return dict(sorted(aimed, key=lambda pair: pair[1] is not self.aims.root))

    def ranked(self) -> list[Candidate]:
        """By the person's words first, and then by what the traces show to be failing."""
        concerned, forbidden = self._named_by(self.concern), self._named_by(self.never)
        group = self.aims.root.group
        rates = {finding.kind: finding.rate_in(group.count) for finding in group.findings}

        def claim(entry: Entry) -> tuple[float, ...]:
            is_named = entry in concerned or entry in forbidden
            # With no model a judge cannot be backtested, so code that also meets the concern comes first.
            can_be_tested = self.has_model or not entry.needs_a_model
            return (
                entry in concerned,
                entry in forbidden,
                is_named and can_be_tested,
                rates.get(entry.finding or "", 0),
            )

        def candidate(entry: Entry) -> Candidate:
            reasons = []
            if entry in concerned:
                how_much = "the" if names_only(self._as_named(entry), self.concern) else "part of the"
                reasons.append(f"It measures {how_much} concern you named.")
            if entry in forbidden:
                reasons.append("It watches for what must never happen.")
            if entry.finding in rates:
                reasons.append("The traces already show this failure.")
            aim = self.offers[entry]
            where = [f"The root run lacks the data, so it scores {aim.step.label}, which has it."] if aim.step else []
            made = candidate_for(entry, aim, " ".join([*reasons, entry.approach, *where]))
            made.can_be_recommended = bool(reasons) if self.is_concern_met else entry in concerned
            return made

        return [candidate(entry) for entry in sorted(self.offers, key=claim, reverse=True)[:MOST]]

    def obstacles(self) -> list[str]:
        """Why each entry that the concern names is not on offer."""
        if self.is_concern_met:
            return []
        lacking = [entry for entry in entries_named(self.concern) if entry not in self.offers]
        return [self._obstacle(entry) for entry in lacking]

    def _named_by(self, words: str) -> list[Entry]:
        named = entries_named(words)
        unmet = [entry.name for entry in named if not self._aim_for(entry) or self._is_in_the_wrong_language(entry)]
        return named + [entry for entry in self.offers if entry.stands_in_for in unmet]

    def _as_named(self, entry: Entry) -> Entry:
        return entry if entry in entries_named(self.concern) else BY_NAME[entry.stands_in_for or entry.name]

    def _aim_for(self, entry: Entry) -> Aim | None:
        if entry.unit is not RUN:
            return None if self.aims.obstacle(entry.unit) else self.aims.at(entry.unit.name)
        root = self.aims.root
        seen = next((each for each in root.group.findings if each.kind == entry.finding), None)
        if not _lacking(entry, root) and not (seen and seen.seen_in):
            return root
        # A failure that the traces show must show there too: it may be in a subagent's steps.
        call = self.aims.model_call
        if call and not _lacking(entry, call) and (not seen or any(f.kind == seen.kind for f in call.group.findings)):
            return call
        return None if _lacking(entry, root) or self._has_stand_in(entry) else root

    def _has_stand_in(self, entry: Entry) -> bool:
        return any(other.stands_in_for == entry.name and self._aim_for(other) for other in BY_NAME.values())

    def _obstacle(self, entry: Entry) -> str:
        if obstacle := self.aims.obstacle(entry.unit):
            return f"{entry.name} is made for your concern, but cannot be used here. {obstacle}"
        if not self._aim_for(entry):
            if not (lacking := _lacking(entry, self.aims.root)):
                return f"{entry.name} is made for your concern, but no one run shows the failures that the scan found."
            text = f"{entry.name} is made for your concern, but these root runs hold no {' or '.join(lacking)}."
            if self.aims.model_call:
                text += " Nor does the model call that gives the answer."
            wanted = [_TO_RETURN[field] for field in lacking if field in _TO_RETURN]
            return f"{text} For that, the application must return {' and '.join(wanted)}." if wanted else text
        if self._is_in_the_wrong_language(entry):
            return f"{entry.name} reads only English, and most of these replies are not in English. That takes a judge."
        return f"{entry.name} is made for your concern, but an evaluator of a like name is already attached."

    def _is_in_the_wrong_language(self, entry: Entry) -> bool:
        return entry.is_english_only and self._is_mostly_foreign

    @cached_property
    def _is_mostly_foreign(self) -> bool:
        answers = [reading.answer for reading in self.aims.root.reader.readings if reading.answer]
        return sum(map(is_foreign, answers)) > len(answers) / 2


def _lacking(entry: Entry, aim: Aim) -> list[str]:
    if entry.needs and not any(map(entry.needs.is_in, aim.reader.readings)):
        return [entry.needs.name]
    return entry.lacking(aim.fields)
