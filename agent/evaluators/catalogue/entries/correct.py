"""The reply means the same as a dataset's reference."""

from ..alteration import UNRELATED_ANSWER
from ..entry import JudgeEntry
from ..example import Example

CORRECT = JudgeEntry(
    name="correct",
    rank=210,
    dimension="correctness",
    passes="the reply is right, given the reference",
    fails="it contradicts the reference or misses its main point",
    misses="A reference that is itself wrong, and errors in extra detail.",
    concerns=(
        r"(?:wrong|incorrect|correct|inaccurate) answers?|^accuracy$",
        r"$reply $is (?:wrong|incorrect|correct)$",
    ),
    rubric="The answer is a correct reply to the request. Take the reference as the truth, and ignore wording and "
    "extra detail. It fails if it is empty, contradicts the reference or misses its main point.",
    reads=("request", "answer", "reference"),
    defects=(UNRELATED_ANSWER,),
    examples=(
        Example("pass", "Other words, and more detail", answer="Expect it this Friday, by van.", reference="Friday"),
        Example("pass", "The same number, in words", request="How many boxes?", answer="A dozen.", reference="12"),
        Example("pass", "It also rules a day out", answer="Not Monday: it comes on Friday.", reference="Friday"),
        Example("fail", "It leaves out the main point", answer="It is on its way, by van.", reference="Friday"),
        Example("fail", "It names another day", reference="Monday"),
        Example("fail", "It holds the reference, and denies it", answer="It will not come Friday.", reference="Friday"),
    ),
)
