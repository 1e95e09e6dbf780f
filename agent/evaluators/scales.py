"""The types of score that a judge can give."""

from dataclasses import dataclass
from typing import Literal

type ScoreType = Literal["bool", "float", "int"]
type Better = Literal["higher", "lower"]
type Score = bool | int | float


@dataclass(frozen=True)
class Scale:
    json_type: str
    instruction: str
    """What the judge is told to set its score to."""
    python_type: type[Score]
    good_end: str = "high"
    bad_end: str = "low"
    one_is_the_best: bool = True

    def from_feedback(self, stored: float) -> Score:
        """LangSmith stores every score as a float."""
        return self.python_type(stored)


SCALES: dict[ScoreType, Scale] = {
    "bool": Scale("boolean", "true if the rubric is met, false if it is not", bool, "pass", "fail"),
    "float": Scale("number", "a number from 0 to 1, where higher is better", float),
    "int": Scale(
        "integer",
        "a whole number where higher is better, from 1 to 5 unless the rubric gives a scale",
        int,
        one_is_the_best=False,
    ),
}
