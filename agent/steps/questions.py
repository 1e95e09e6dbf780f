"""What the conversation asks, and what it is told."""

from typing import Literal

from ..common.display import Block
from ..common.records import Data
from ..evaluators.candidates import Proposal

type Speaker = Literal["person", "script", "assistant"]

DATASET_PREFIX = "dataset:"
DRY_RUN_NOTE = "(Dry run: nothing is written.)"


class Option(Data):
    value: str
    label: str = ""


class Question(Data):
    key: str
    """Its name in a script."""
    text: str
    id: str = ""
    """Differs each time that it is asked, so that an answer cannot reach a question that its author did not see."""
    details: list[Block] = []
    """What the question is about. For an approval, the exact configuration."""
    options: list[Option] = []
    default: str | None = None
    """What a blank answer means. None where an answer is required."""
    why: str = ""
    person_only: bool = False
    """An assistant cannot decide this."""
    is_approval: bool = False
    free_text: bool = False
    one_key: bool = False
    """Each option is chosen by its first letter."""


class Answer(Data):
    text: str = ""
    by: Speaker = "person"
    proposals: list[Proposal] | None = None
    draft: str | None = None
    """Python source or a judge's YAML, from an assistant that stands in for the model."""


class Given(Data):
    """An answer that waits for its question."""

    answer: Answer
    if_refused: str = ""
    """Said after the reason, should the answer turn out to be unusable."""


def options(**labels: str) -> list[Option]:
    return [Option(value=value, label=label) for value, label in labels.items()]


RATE_ADVICE = "If you are unsure, start with 1.0: you see results soonest, and can lower it later."
RATE_QUESTION = Question(
    key="sampling_rate",
    text="What share of new runs should it score: 1.0, 0.5, 0.1 or another rate?",
    why=f"The rate sets the bill, so it has no default. {RATE_ADVICE}",
    person_only=True,
)
REFERENCE_QUESTION = Question(
    key="reference",
    text="What should it have answered? Say skip to leave this one without, or done to stop.",
    default="skip",
    why="It is saved as the example's reference output, word for word. A JSON object is saved as that object.",
    free_text=True,
)
LABEL_QUESTION = Question(
    key="label",
    text="Should this run pass or fail?",
    options=[Option(value=value) for value in ("pass", "fail", "skip", "done")],
    why="The evaluator's verdict stays hidden until you answer, so that it cannot sway you.",
    person_only=True,
    one_key=True,
)


REVIEW_OPTIONS = options(
    approve="keep it, and finish",
    revise="change it",
    drop="remove it",
    next="add another evaluator",
    queue="send its failures to an annotation queue",
)
AFTER_BACKTEST_OPTIONS = options(
    **{"continue": "go on to attach it"},
    label="check it against your own verdicts; takes two minutes, or give the path of a label file",
    threshold='say which score passes, as in "threshold 0.7"',
    improve="revise the rubric from its mistakes",
    save="add the failing runs to a dataset",
    sample='test it on more runs, as in "sample 100"',
    relabel="look again at the runs on which you and it differ",
    share="write your labels beside the evaluator, for git",
)
