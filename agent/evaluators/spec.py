"""The two kinds of evaluator. One name serves the evaluator, its rule, its prompt handle and its feedback key."""

import ast
import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, FiniteFloat

from ..common import yaml_text
from ..common.records import Data
from ..errors import BadInput
from .scales import SCALES, Better, Scale
from .scales import ScoreType as ScoreType
from .units import RUN, UNITS, Unit, UnitName

RESERVED_NAMES = frozenset({"key", "score", "comment", "reasoning"})
MAX_NAME_LENGTH = 180

type Kind = Literal["code", "judge"]
type Language = Literal["python", "javascript"]

_SUFFIXES = {"python": ".py", "javascript": ".js"}
_COMMENT_STARTS = {"python": "#", "javascript": "//"}
_STATISTICS = re.compile(r"\b(?:(?:total|prompt|completion)_(?:tokens|cost)|feedback_stats)\b")
_DIMENSION_COMMENT = re.compile(r"^(?:#|//) *dimension: *(\S.*)", re.MULTILINE)


def _metric_name(name: str) -> str:
    if name in RESERVED_NAMES:
        raise ValueError(f"{name!r} means something to LangSmith; name the evaluator after what it measures")
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def _handle(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError(f"{name!r} is also the prompt's handle: start with a letter and use only a-z, 0-9, - and _")
    return _metric_name(name)


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", name):
        raise ValueError(f"{name!r} cannot be a placeholder: use letters, digits and _")
    return name


class CodeEvaluator(Data):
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
    one_is_the_best: ClassVar[bool] = True
    """Whether a score that is always 1 can be taken for a pass."""
    scope: ClassVar[Unit] = RUN

    @property
    def needs_statistics(self) -> bool:
        """Whether it reads tokens, cost or earlier feedback, which LangSmith passes only if its rule asks."""
        return _STATISTICS.search(self.source) is not None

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


class Judge(Data):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["judge"] = "judge"
    name: Annotated[str, AfterValidator(_handle)]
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

    calls_model: ClassVar[bool] = True
    usual_runs: ClassVar[int] = 20
    limits: ClassVar[str] = "It sees no child runs. A judge can differ between calls, and skips errored runs."
    suffix: ClassVar[str] = ".yaml"

    def declaring(self, dimension: str) -> Self:
        return self.model_copy(update={"dimension": self.dimension or dimension})

    @property
    def one_is_the_best(self) -> bool:
        return self.scale.one_is_the_best

    @property
    def scope(self) -> Unit:
        return UNITS[self.unit]

    @property
    def needs_statistics(self) -> bool:
        return any(path.startswith("run.") for path in self.variables.values())

    @property
    def scale(self) -> Scale:
        return SCALES[self.score]

    @property
    def file_text(self) -> str:
        usual = {field for field in ("unit", "better") if getattr(self, field) == Judge.model_fields[field].default}
        fields = self.model_dump(mode="json", exclude={"kind", "own_name", *usual}, exclude_none=True)
        return yaml_text.FORMAT_LINE + yaml_text.dump(fields)

    @property
    def meaning(self) -> str:
        return self.file_text

    @property
    def facts(self) -> dict[str, str]:
        return {"score": f"{self.score}; higher is better", "reads": ", ".join(self.variables.values())}

    def with_sentence(self, sentence: str) -> Self:
        return self.model_copy(update={"rubric": f"{self.rubric}\n{sentence}"})


type Evaluator = Annotated[CodeEvaluator | Judge, Field(discriminator="kind")]


def slug(text: str) -> str:
    """Text as a part of a file name or a handle."""
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")
