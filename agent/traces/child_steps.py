"""The steps inside a trace that a rule can be aimed at, each with the filter that picks it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..common.records import Data
from .filter import metadata_of, parse_filter
from .filter_writing import all_of, name_is, quoted
from .masking import mask
from .reading.children import answering_call, retrieved_text
from .reading.reader import Reader
from .records import Run

TRACES_LOOKED_AT = 40
MOST_STEPS = 16


class ChildStep(Data):
    name: str
    filter: str
    run_type: str = ""
    """Empty for a step that the person described by a filter."""

    @property
    def label(self) -> str:
        kinds = {"llm": "the model call", "tool": "the tool", "retriever": "the retriever"}
        return f"{kinds.get(self.run_type, 'the step')} {self.name}"

    def runs_in(self, roots: Sequence[Run]) -> list[Run]:
        """Each has what its trace `retrieved`, which shows where in a prompt the documents are."""
        matches = parse_filter(self.filter)
        runs = []
        for root in roots:
            found = [child for child in root.get("children", ()) if matches(child)]
            if found and self.run_type == "llm":
                retrieved = retrieved_text(root)
                found = [child | {"retrieved": retrieved} for child in found]
            runs += found
        return runs


def steps_of(reader: Reader) -> list[ChildStep]:
    """The model call that gives the answer, then the tools and retrievers, most frequent first."""
    children = [child for run in reader.runs for child in run.get("children", ())]
    kinds = Counter((each["name"], each["run_type"]) for each in children if each["run_type"] in ("tool", "retriever"))
    others = [ChildStep(name=name, run_type=kind, filter=_named(name, kind)) for (name, kind), _ in kinds.most_common()]
    steps = [*_answering_step(reader), *others]
    return [step for step in steps if mask(step.filter) == step.filter][:MOST_STEPS]


def step_described(text: str, known: Sequence[ChildStep]) -> ChildStep:
    """By its name, or by a filter. Raises BadInput for a filter that cannot be read."""
    if step := next((each for each in known if each.name == text), None):
        return step
    if "(" not in text:
        return ChildStep(name=text, filter=name_is(text))
    parse_filter(text)
    return ChildStep(name=text, filter=text)


def _answering_step(reader: Reader) -> list[ChildStep]:
    readings = [reading for reading in reader.readings if reading.children("llm")][:TRACES_LOOKED_AT]
    answering = [call for reading in readings if (call := answering_call(reading.run, reading.answer))]
    if not answering:
        return []
    name = Counter(call["name"] for call in answering).most_common(1)[0][0]
    answering = [call for call in answering if call["name"] == name]
    namesakes = [call for reading in readings for call in reading.children("llm") if call["name"] == name]

    def matched(clause: str, calls: Sequence[Run]) -> int:
        return sum(map(parse_filter(clause), calls))

    # A call that rewrites the query, or guards the reply, usually has the same name as the one that answers.
    filters = [_named(name, "llm"), *(_named(name, "llm", mark) for mark in _marks_of(answering[0]))]
    complete = [clause for clause in filters if matched(clause, answering) == len(answering)]
    return [ChildStep(name=name, run_type="llm", filter=min(complete, key=lambda each: matched(each, namesakes)))]


def _marks_of(call: Run) -> Iterator[str]:
    if isinstance(node := metadata_of(call).get("langgraph_node"), str):
        yield f'eq(metadata_key, "langgraph_node"), eq(metadata_value, {quoted(node)})'
    for tag in call.get("tags") or ():
        yield f"has(tags, {quoted(str(tag))})"


def _named(name: str, run_type: str, *more: str) -> str:
    return all_of(name_is(name), f"eq(run_type, {quoted(run_type)})", *more)
