"""The two kinds of evaluator. One name serves the evaluator, its rule, its prompt handle and its feedback key."""

import ast
import re
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from ..common.records import Data, explain, fingerprint
from ..errors import BadInput
from .grading import Grading, Outcome
from .scales import SCALES, Better, Bounds, Scale, Score, is_same_category
from .scales import ScoreType as ScoreType
from .units import RUN, THREAD, TRAJECTORY, UNITS, Unit, UnitName
from .verbatim import VerbatimPrompt, bounds_of, score_keys_of, score_settings_of

RESERVED_NAMES = frozenset({"key", "score", "comment", "reasoning"})
MAX_NAME_LENGTH = 180

type Kind = Literal["code", "judge"]
type Language = Literal["python", "javascript"]

_HANDLE = re.compile(r"[a-z][a-z0-9_-]*")
_SUFFIXES = {"python": ".py", "javascript": ".js"}
_COMMENT_STARTS = {"python": "#", "javascript": "//"}
_DIMENSION_COMMENT = re.compile(r"^(?:#|//) *dimension: *(\S.*)", re.MULTILINE)
_BETTER_COMMENT = re.compile(r"^(?:#|//) *better: *(higher|lower)\s*$", re.MULTILINE)
_FAILING_COMMENT = re.compile(r"^(?:#|//) *failing: *(\S.*)", re.MULTILINE)


def _metric_name(name: str) -> str:
    if name in RESERVED_NAMES:
        raise ValueError(f"{name!r} means something to LangSmith; name the evaluator after what it measures")
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def handle_for(name: str) -> str:
    """The handle of a judge's prompt. It differs from the name only for a judge that another tool named."""
    if _HANDLE.fullmatch(name):
        return name
    return f"judge-{slug(name)[:60]}-{fingerprint(name)[:6]}"


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", name):
        raise ValueError(f"{name!r} cannot be a placeholder: use letters, digits and _")
    return name


class _Graded(Data):
    """What both kinds do with `pass_at`, `better` and `failing`. Each declares them itself, in its file's order."""

    if TYPE_CHECKING:
        name: str
        pass_at: float | None
        better: Better
        failing: list[str] | None

    @property
    def grading(self) -> Grading:
        return Grading(self.pass_at, self.better, tuple(self.failing or ()))

    @property
    def feedback_key(self) -> str:
        return self.name

    def with_grading(
        self, *, pass_at: float | None = None, better: str | None = None, failing: Sequence[str] | None = None
    ) -> Self:
        """None leaves a setting as it is."""
        given = {"pass_at": pass_at, "better": better, "failing": failing}
        changes = {key: value for key, value in given.items() if value is not None}
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            raise BadInput(f"{self.name}: {explain(error)}.") from None


class CodeEvaluator(_Graded):
    kind: Literal["code"] = "code"
    name: Annotated[str, AfterValidator(_metric_name)]
    source: str
    """Exactly the text that is approved, tested and uploaded."""
    language: Language = "python"
    pass_at: FiniteFloat | None = None
    better: Better = "higher"
    failing: list[str] | None = None
    """The categories that count as a failure, if it returns categories."""
    own_name: str | None = None
    """The name in its file, where a prefix or --name has changed that."""

    calls_model: ClassVar[bool] = False
    """If so, each run that it scores is paid for: a backtest takes fewer, and its rule leaves out errored ones."""
    usual_runs: ClassVar[int] = 200
    """Of a project, in a backtest."""
    limits: ClassVar[str] = "It sees no child runs."
    scope: ClassVar[Unit] = RUN
    categories: ClassVar[None] = None
    """Code declares none: they show only when it runs."""

    @model_validator(mode="after")
    def _read_comments(self) -> Self:
        """`# better: lower` and `# failing: a, b` go wherever the source goes. A setting that is given wins."""
        if "better" not in self.model_fields_set and (declared := _BETTER_COMMENT.search(self.source)):
            self.better = "lower" if declared[1] == "lower" else "higher"
        if "failing" not in self.model_fields_set and (declared := _FAILING_COMMENT.search(self.source)):
            self.failing = [name.strip(" []\r") for name in declared[1].split(",")]
        return self

    def outcome_for(self, score: Score | None, value: object = None) -> Outcome:
        """Of a feedback row."""
        return self.grading.outcome_of_feedback(score, value if isinstance(value, str) else None)

    def are_verdicts(self, numbers: Set[Score]) -> bool:
        """Whether these scores, all 0 or 1, stand for false and true."""
        return True

    @property
    def needs_statistics(self) -> bool:
        """Whether it reads tokens, cost or earlier feedback, which LangSmith passes only if its rule asks."""
        from .adapt import needs_statistics  # which imports this module

        return needs_statistics(self.language, self.source)

    @property
    def dimension(self) -> str | None:
        """What it says that it measures, in a comment such as `# dimension: empty answers`."""
        declared = _DIMENSION_COMMENT.search(self.source)
        return declared[1].strip() if declared else None

    def declaring(self, dimension: str) -> Self:
        if self.dimension:
            return self
        comment = f"{_COMMENT_STARTS[self.language]} dimension: {' '.join(dimension.split())}\n"
        return self.model_copy(update={"source": comment + self.source})

    @property
    def suffix(self) -> str:
        return _SUFFIXES[self.language]

    @property
    def file_text(self) -> str:
        return self.source

    @property
    def meaning(self) -> str:
        """Equal for versions that differ only in Python's layout, quotes and comments."""
        return ast.dump(ast.parse(self.source)) if self.language == "python" else self.source

    @property
    def facts(self) -> dict[str, str]:
        """What its file says of itself."""
        return {}

    def with_sentence(self, sentence: str) -> Self:
        raise BadInput(f"{self.name} is code, so it has no rubric to add to.")


class Judge(_Graded):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["judge"] = "judge"
    name: Annotated[str, AfterValidator(_metric_name)]
    dimension: str | None = None
    rubric: str = Field(min_length=1)
    unit: UnitName = "run"
    score: ScoreType = "bool"
    categories: list[str] | None = None
    failing: list[str] | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    better: Better = "higher"
    variables: dict[Annotated[str, AfterValidator(_variable_name)], str] = Field(min_length=1)
    model: str | None = None
    pass_at: FiniteFloat | None = None
    own_name: str | None = None
    verbatim: VerbatimPrompt | None = Field(default=None, exclude_if=lambda verbatim: verbatim is None)

    calls_model: ClassVar[bool] = True
    usual_runs: ClassVar[int] = 20
    suffix: ClassVar[str] = ".yaml"

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.verbatim:
            self._check_schema(self.verbatim)
        elif not _HANDLE.fullmatch(self.name):
            allowed = "start with a letter and use only a-z, 0-9, - and _"
            raise ValueError(f"name: {self.name!r} is also the prompt's handle: {allowed}")
        if fault := self.scope.mapping_fault(self.variables):
            raise ValueError(fault)
        SCALES[self.score].declared(self.better, self._bounds, self.categories)
        if self.range and self.pass_at is not None and not self.range[0] <= self.pass_at <= self.range[1]:
            raise ValueError(f"pass_at is {self.pass_at:g}, which is outside its range")
        if self.categories and self.pass_at is not None:
            raise ValueError("categories have no threshold: in place of `pass_at`, list the bad ones under `failing`")
        if self.failing:
            self._check_failing(self.failing)
        return self

    def _check_schema(self, verbatim: VerbatimPrompt) -> None:
        """Only the schema reaches the model, so a key that disagreed with it would silently do nothing."""
        asked = score_settings_of(verbatim.parsed_schema)
        if (asked.get("score"), asked.get("categories")) != (self.score, self.categories):
            raise ValueError("`score` and `categories` must say what the first score of response_schema says")
        if self.range and bounds_of(verbatim.parsed_schema) not in (None, self.range):
            raise ValueError("`range` must be the minimum and maximum of the first score of response_schema")

    @property
    def feedback_key(self) -> str:
        """Another tool may have named a judge and its score apart."""
        return score_keys_of(self.verbatim.parsed_schema)[0] if self.verbatim else self.name

    @property
    def _bounds(self) -> Bounds | None:
        return self.range or (bounds_of(self.verbatim.parsed_schema) if self.verbatim else None)

    def _check_failing(self, failing: Sequence[str]) -> None:
        if not self.categories:
            raise ValueError("failing needs `score: category`, and its categories")
        for name in failing:
            if not any(is_same_category(name, category) for category in self.categories):
                raise ValueError(f"failing names {name!r}, which is not among {', '.join(self.categories)}")
        if all(map(self.grading.is_failing, self.categories)):
            raise ValueError("every category is failing, so nothing could pass")

    def outcome_for(self, score: Score | None, value: object = None) -> Outcome:
        """Of a feedback row. A reply that is off its scale is unscored, as is one that failed."""
        if score is None and value is None:
            return "not_applicable"
        try:
            return self.grading.outcome(*self.scale.from_feedback(score, value))
        except ValueError:
            return "crashed"

    def declaring(self, dimension: str) -> Self:
        return self.model_copy(update={"dimension": self.dimension or dimension})

    def are_verdicts(self, numbers: Set[Score]) -> bool:
        return self.scale.are_verdicts(numbers)

    @property
    def limits(self) -> str:
        if self.scope is TRAJECTORY:
            return "A judge can differ between calls."
        if self.scope is THREAD:
            return "It sees the messages of each turn, and no child runs. A judge can differ between calls."
        return "It sees no child runs. A judge can differ between calls, and skips errored runs."

    @property
    def scope(self) -> Unit:
        return UNITS[self.unit]

    @property
    def needs_statistics(self) -> bool:
        return any(path.startswith("run.") for path in self.variables.values())

    @property
    def scale(self) -> Scale:
        declared = SCALES[self.score].declared(self.better, self._bounds, self.categories)
        return declared.widened_by(self.rubric, self.pass_at)

    @property
    def file_text(self) -> str:
        from ..common import yaml_text

        usual = {field for field in ("unit", "better") if getattr(self, field) == Judge.model_fields[field].default}
        fields = self.model_dump(mode="json", exclude={"kind", "own_name", *usual}, exclude_none=True)
        return yaml_text.FORMAT_LINE + yaml_text.dump(fields)

    @property
    def meaning(self) -> str:
        return self.file_text

    @property
    def facts(self) -> dict[str, str]:
        facts = {"score": f"{self.score}; {self.scale.summary}"}
        if self.failing:
            facts["failing"] = ", ".join(self.failing)
        if self.scope is not RUN:
            facts["scores"] = f"each {self.unit}"
        return facts | {"reads": ", ".join(self.variables.values())}

    def with_sentence(self, sentence: str) -> Self:
        return self.model_copy(update={"rubric": f"{self.rubric}\n{sentence}"})


type Evaluator = Annotated[CodeEvaluator | Judge, Field(discriminator="kind")]


def slug(text: str) -> str:
    """Text as a part of a file name or a handle."""
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")
