"""The model writes an evaluator's cases from what it should do. It is never shown the draft, whose faults they test."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field

from ..common import texts
from ..common.records import Data
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.cases import Case
from ..evaluators.catalogue.example import Example, Exchange, ToolUse
from ..evaluators.conversation_cases import case_maker
from ..evaluators.generation.staging import DoesNotFit
from ..evaluators.paths import is_blank
from ..evaluators.units import RUN
from ..traces.masking import mask
from ..traces.reading.places import Place, Steps
from ..traces.reading.portable import parsed
from .brief import quotes_from
from .drafting import Drafter

CASE_REPAIRS = 1
FEWEST_OF_A_VERDICT = 3
MOST_CASES = 12
SHORTEST_TELLING_TEXT = 20
"""A whole message this long that is also in a trace was copied. "Thank you" need not have been."""

_PATH_STEP = re.compile(r"\[(?P<index>-?[0-9]{1,3})\]|(?P<key>[^.\[\]]+)")
_WORD = re.compile(r"\w[\w-]{4,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OPTIONAL_PARTS = ("context", "instructions", "reference")
_OF_A_CONVERSATION = ("earlier turns (use them: the whole conversation is judged)", "tools", "instructions")
_BOTH_VERDICTS = "Give at least three that should pass and three that should fail."
_EACH_CATEGORY = "Each case expects one of these categories, and every category has a case, or better two: {}."


class WrittenCall(Data):
    name: str
    arguments: str = Field("{}", description="A JSON object")
    result: str = "ok"


class WrittenTurn(Data):
    request: str
    tools: list[WrittenCall] = []
    answer: str


class WrittenField(Data):
    path: str = Field(description="One of the fields that were seen, such as outputs.category")
    value: str = Field(description="Its value, as JSON")


class WrittenCase(Data):
    why: str = Field(description="What this case shows, in one short sentence")
    expect: str = Field(description="pass or fail; or, where categories are listed, one of those")
    earlier: list[WrittenTurn] = Field([], description="Earlier turns of the conversation, where they matter")
    request: str
    tools: list[WrittenCall] = Field([], description="The calls made for this request, in order")
    answer: str
    context: str = Field("", description="Retrieved documents, or empty")
    instructions: str = Field("", description="The system prompt, or empty")
    reference: str = Field("", description="A dataset's right answer, or empty")
    error: str = Field("", description="The run's error, or empty")
    other_fields: list[WrittenField] = Field([], description="Any further fields that decide the verdict")


class WrittenCases(Data):
    cases: list[WrittenCase] = Field(json_schema_extra={"minItems": 2 * FEWEST_OF_A_VERDICT, "maxItems": MOST_CASES})


class CaseChanges(Data):
    remove: list[int] = Field(description="The numbers of the cases whose verdict no longer holds")
    add: list[WrittenCase] = Field(json_schema_extra={"maxItems": MOST_CASES})


class CaseWriter:
    """Each method raises GaveUp if the model cannot be reached, or its repair is refused too."""

    def __init__(self, drafter: Drafter, candidate: Candidate | None, categories: Sequence[str] = ()) -> None:
        aim = drafter.aim
        self._drafter, self._categories = drafter, categories
        self._case_of = case_maker(aim, for_judge=bool(candidate and candidate.kind == "judge"))
        parts = [part for part in ("tools", *_OPTIONAL_PARTS) if part in aim.fields]
        if any(reading.conversation for reading in aim.reader.readings[:1]):
            parts.append("earlier turns, where they matter")
        self._task = texts.prompt(
            "cases",
            situation=drafter.situation,
            candidate=candidate.purpose(cites=False) if candidate else "See its cases, below.",
            spread=_EACH_CATEGORY.format(", ".join(categories)) if categories else _BOTH_VERDICTS,
            parts=", ".join(parts if aim.unit is RUN else _OF_A_CONVERSATION) or "none",
            fields=", ".join(aim.paths if aim.unit is RUN else ["none"])[:1000],
        )

    def write(self) -> list[Case]:
        def accept(reply: WrittenCases) -> list[Case]:
            cases, problems = self._checked(reply.cases)
            counts = Counter(case.expect for case in cases)
            if self._categories:
                if len(cases) < 2 * FEWEST_OF_A_VERDICT or len(counts) < min(len(self._categories), MOST_CASES):
                    raise Rejection(*problems, "Give at least six different cases, and one of each category.")
            elif min(counts["pass"], counts["fail"]) < FEWEST_OF_A_VERDICT:
                raise Rejection(*problems, f"Give at least {FEWEST_OF_A_VERDICT} different cases of each verdict.")
            return cases

        return self._ask(self._task, WrittenCases, accept)

    def follow(self, request: str, history: Sequence[str], current: Sequence[Case]) -> tuple[list[Case], list[Case]]:
        """The cases to add and those to remove, now that the person has asked for this change."""

        def accept(reply: CaseChanges) -> tuple[list[Case], list[Case]]:
            added, problems = self._checked(reply.add)
            removed = [case for number, case in enumerate(current, start=1) if number in reply.remove]
            problems += [f"There is no case {number}." for number in reply.remove if not 1 <= number <= len(current)]
            left = [case for case in current if case not in removed] + added
            if not self._categories and {case.expect for case in left} < {case.expect for case in current}:
                problems.append("Cases of both verdicts must remain.")
            if problems:
                raise Rejection(*problems)
            return added, removed

        shown = [mask(case.model_dump_json(exclude_defaults=True))[:1500] for case in current]
        listed = "\n".join(f"{number}. {case}" for number, case in enumerate(shown, start=1))
        change = texts.prompt("revise_cases", cases=listed or "None yet.", history="\n".join(history), request=request)
        task = f"{self._task}\n\n{change}"
        return self._ask(task, CaseChanges, accept)

    def _ask[Reply: Data, T](self, task: str, reply_type: type[Reply], accept: Callable[[Reply], T]) -> T:
        dialogue = self._drafter.dialogue("evaluator-design", task, reply_type, offers_tools=False)
        return self._drafter.with_repairs(dialogue, accept, CASE_REPAIRS)

    def _checked(self, written: Sequence[WrittenCase]) -> tuple[list[Case], list[str]]:
        """Those that pass the checks, and what is wrong with the others."""
        cases: list[Case] = []
        problems = []
        shown = self._drafter.trace_texts
        for number, each in enumerate(written[:MOST_CASES], start=1):
            try:
                self._require_own_words(each, shown)
                if each.expect not in (allowed := self._categories or ("pass", "fail")):
                    raise Rejection(f"It must expect one of: {', '.join(allowed)}.")
                case = self._case_of(_as_example(each), dict(map(self._seen_field, each.other_fields)))
                if any(case.as_run("") == other.as_run("") for other in cases):
                    raise Rejection("It is the same run as an earlier case.")
                cases.append(case)
            except (Rejection, DoesNotFit) as error:
                problems.append(f"Case {number}: {error}")
        return cases, problems

    def _seen_field(self, field: WrittenField) -> tuple[Steps, Any]:
        steps = tuple(step["key"] or int(step["index"]) for step in _PATH_STEP.finditer(field.path))
        values = (Place(steps, "as_text").value(run) for run in self._drafter.aim.reader.runs)
        seen = [value for value in values if not is_blank(value)]
        if len(steps) < 2 or steps[0] not in ("inputs", "outputs") or not seen:
            raise Rejection(f"No trace has {field.path}.")
        value = parsed(field.value)
        if all(isinstance(each, str) for each in seen) and not isinstance(value, str | None):
            return steps, field.value  # text that happens to read as JSON
        return steps, value

    def _require_own_words(self, case: WrittenCase, shown: Sequence[str]) -> None:
        all_shown = "\n".join(shown)
        said = [case.why, case.request, case.answer, case.context, case.instructions, case.reference, case.error]
        said += [text for turn in case.earlier for text in (turn.request, turn.answer)]
        calls = [*case.tools, *(call for turn in case.earlier for call in turn.tools)]
        said += [text for call in calls for text in (call.arguments, call.result)]
        said += [field.value for field in case.other_fields]
        is_copied = any(len(text) >= SHORTEST_TELLING_TEXT and text.strip('"') in all_shown for text in said)
        if is_copied or quotes_from("\n".join(said), shown) or _ids_in("\n".join(said)) & _ids_in(all_shown):
            raise Rejection("It copies words or an id from a trace. Make up your own.")


def _ids_in(text: str) -> set[str]:
    return {word for word in _WORD.findall(text) if re.search("[0-9]", word) and not _DATE.match(word)}


def _as_example(case: WrittenCase) -> Example:
    return Example(
        case.expect,
        case.why,
        request=case.request,
        answer=None if case.error and not case.answer else case.answer,
        tools=_uses(case.tools),
        earlier=tuple(
            Exchange(request=each.request, tools=_uses(each.tools), answer=each.answer) for each in case.earlier
        ),
        context=case.context or None,
        instructions=case.instructions or None,
        reference=case.reference or None,
        error=case.error or None,
    )


def _uses(calls: Sequence[WrittenCall]) -> tuple[ToolUse, ...]:
    return tuple(ToolUse(call.name, call.result, _arguments(call)) for call in calls)


def _arguments(call: WrittenCall) -> dict[str, Any]:
    arguments = parsed(call.arguments or "{}")
    if not isinstance(arguments, dict):
        raise Rejection(f"The arguments of {json.dumps(call.name)} must be a JSON object.")
    return arguments
