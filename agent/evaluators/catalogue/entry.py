"""Everything that is known about one ready-made evaluator."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ..fields import Fields, fields_of
from ..generation.code import Check, evaluator_source
from ..generation.roles import FROM_THE_EXAMPLE, field_behind
from ..generation.rubric import fitted_rubric
from ..spec import CodeEvaluator, Evaluator, Judge
from ..units import RUN, Unit
from ..whole_conversation import conversation_variables
from .alteration import Alteration
from .example import Example

_REPLY = r"(?:repl(?:y|ies)|answers?|responses?|outputs?|messages?)"
_IS = r"(?:that )?(?:is|are|gets?|getting|comes? back|(?:should|must) (?:not |never )?be)(?: often| sometimes| way)?"


@dataclass(frozen=True)
class Recorded:
    """Something that only some applications record, and without which a check can never fail."""

    name: str
    is_in: Callable[[Reading], bool]


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry(ABC):
    kind: ClassVar[Literal["code", "judge"]]
    approach: ClassVar[str]
    """Why this kind of evaluator suits it."""
    needs_a_model: ClassVar[bool]

    name: str
    unit: Unit = RUN
    stands_in_for: str | None = None
    """An entry whose concern it meets where that one cannot see the data."""
    rank: int = 1000
    """With equal claims, the lower rank is proposed first."""
    dimension: str
    passes: str
    fails: str
    misses: str = ""
    """What it cannot see, and the judge to use for that. It is shown with the proposal."""
    is_english_only: bool = False
    needs: Recorded | None = None
    concerns: tuple[str, ...]
    """Patterns for whole phrases that can mean nothing else. `$reply` and `$is` stand for their many synonyms."""
    defects: tuple[Alteration, ...] = ()
    """Changes to a good run that it must catch."""
    examples: tuple[Example, ...]

    @property
    @abstractmethod
    def roles(self) -> dict[str, bool]:
        """What it reads from a run, and whether each is required."""

    @property
    @abstractmethod
    def has_strictness(self) -> bool: ...

    @abstractmethod
    def build(self, name: str, reader: Reader, strictness: int) -> Evaluator:
        """An evaluator for the shape that the reader's runs have."""

    @property
    def finding(self) -> str | None:
        """The kind of failure in the scan that it would catch."""
        return None

    @property
    def titles(self) -> list[str]:
        """What evalsmith itself calls it."""
        return [self.name, self.dimension]

    @property
    def phrases(self) -> list[str]:
        return [phrase.replace("$reply", _REPLY).replace("$is", _IS) for phrase in self.concerns]

    @property
    def summary(self) -> str:
        """For a model that has to say whether it measures a concern."""
        return f"{self.name} ({self.kind}): passes when {self.passes}; fails when {self.fails}. Misses: {self.misses}"

    @property
    def is_for_datasets(self) -> bool:
        return any(role in FROM_THE_EXAMPLE for role in self.roles)

    def fits(self, fields: Fields) -> bool:
        return not self.lacking(fields)

    def lacking(self, fields: Fields) -> list[str]:
        required = [field_behind(role) for role, is_required in self.roles.items() if is_required]
        return [field for field in required if field not in fields]

    def fields_read(self, fields: Fields) -> list[str]:
        return [field for field in dict.fromkeys(map(field_behind, self.roles)) if field in fields]


@dataclass(frozen=True, kw_only=True)
class Symptom:
    """How the scan reports the runs that a check fails."""

    kind: str
    title: str
    severity: int
    """Of two findings that are as frequent, the more severe is listed first."""
    evidence: Callable[[Reading, str], str]
    """What to show of a failed run, given the check's comment."""
    is_cheap: bool = False
    """It shows at the end of a run, however long, and so is counted on runs that the scan has no room for."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CodeEntry(Entry):
    kind = "code"
    approach = "A rule decides this, so code does it for free."
    needs_a_model = False

    check: Check
    """Its body becomes that of `perform_eval`, so it keeps to Python 3.11 and the standard library.

    It may use the rest of its own file, `generation/language.py`, `traces/private_data.py` and `stop_reasons.py`.
    Its parameters are named after roles (see `generation/roles.py`). Each `return` is a score and a comment, and the
    comment never repeats the run's text.
    """
    limit: Callable[[Reader, int], int] | None = None
    """The strictness dial: gives the check's `limit` from the runs and a strictness, which is 0 at first."""
    symptom: Symptom | None = None
    telling_part: Callable[[str], str] | None = None
    """For a check that is slow on a long answer: a part of it that fails just when the whole does."""

    @property
    def roles(self) -> dict[str, bool]:
        parameters = inspect.signature(self.check).parameters
        return {name: each.default is each.empty for name, each in parameters.items() if name != "limit"}

    @property
    def has_strictness(self) -> bool:
        return self.limit is not None

    @property
    def finding(self) -> str | None:
        return self.symptom.kind if self.symptom else None

    @property
    def titles(self) -> list[str]:
        return [*super().titles, self.symptom.title] if self.symptom else super().titles

    def build(self, name: str, reader: Reader, strictness: int) -> Evaluator:
        source = evaluator_source(self.check, name, reader, self._settings(reader, strictness))
        return CodeEvaluator(name=name, source=source)

    def complaint_finder(self, reader: Reader) -> Callable[[Mapping[str, Any]], str | None]:
        """A function from the values of one run's roles to the check's comment, if the run fails."""
        roles, settings = self.roles, self._settings(reader, 0)

        def complaint_about(values: Mapping[str, Any]) -> str | None:
            if not all(role in values for role, is_required in roles.items() if is_required):
                return None
            given = {role: values[role] for role in roles if role in values}
            if self.telling_part:
                given["answer"] = self.telling_part(given["answer"])
            score, comment = self.check(**given, **settings)
            return comment if score is False else None

        return complaint_about

    def _settings(self, reader: Reader, strictness: int) -> dict[str, int]:
        return {"limit": self.limit(reader, strictness)} if self.limit else {}


@dataclass(frozen=True, kw_only=True, eq=False)
class JudgeEntry(Entry):
    kind = "judge"
    approach = "This takes reading, so it is a judge."
    needs_a_model = True

    rubric: str
    reads: tuple[str, ...]
    """The roles that become its variables."""
    rubric_for_conversations: str | None = None
    """Where a run holds several messages, it then reads every turn and tool call in place of the last exchange."""

    @property
    def roles(self) -> dict[str, bool]:
        return dict.fromkeys(self.reads, True)

    @property
    def has_strictness(self) -> bool:
        return True

    def build(self, name: str, reader: Reader, strictness: int) -> Evaluator:
        fields = fields_of(reader)
        read = {role: fields[role] for role in self.fields_read(fields)}
        rubric, whole = self.rubric, {}
        if self.rubric_for_conversations and (whole := conversation_variables(reader)):
            rubric = self.rubric_for_conversations
            read = {role: field for role, field in read.items() if role not in ("request", "answer")}
        variables = {role: field.judge_path for role, field in read.items()} | whole
        return Judge(name=name, rubric=fitted_rubric(rubric, read, strictness), variables=variables)


@dataclass(frozen=True, kw_only=True, eq=False)
class ConversationEntry(JudgeEntry):
    """A judge of whole threads or trajectories. It `reads` one of the texts that LangSmith assembles for them."""

    approach = "This shows only across several turns or steps, so a judge reads them all."

    def lacking(self, fields: Fields) -> list[str]:
        """No field: whether LangSmith can assemble its text is for the judge's own checks to say."""
        return []

    def build(self, name: str, reader: Reader, strictness: int) -> Evaluator:
        (source,) = self.reads
        variable = "trajectory" if source == "trajectory" else "conversation"
        rubric = fitted_rubric(self.rubric, {}, strictness)
        return Judge(name=name, unit=self.unit.name, rubric=rubric, variables={variable: source})
