"""Step 3: ask only what the traces cannot tell."""

from collections.abc import Sequence

from ..common.display import Facts
from ..traces.masking import preview
from ..traces.transcript import masked_role
from .asking import ask
from .discovery_state import DISCOVER
from .intents import parse_prefix
from .proposing import take_supplied
from .questions import Answer, Option, Question
from .services import Services
from .state import State, known
from .words import chosen, explicit, is_casual_yes

SUMMARY_CHARACTERS = 200
OPTIONAL = ("application", "never", "prefix")


def interview(state: State, services: Services) -> str:
    question = next((each for each in _questions(state, services) if each.key not in state.interview), None)
    if question is None:
        return "next"

    def understand(answer: Answer) -> str:
        if answer.proposals or answer.draft:
            return _cut_short(state, services, question, answer)
        if question.key == "application" and explicit(answer.text) is False and answer.by != "script":
            raise ValueError("Then say in a sentence what it does, or press Enter to go on.")
        state.interview[question.key] = _value(question, answer.text)
        return "more"

    return ask(state, question, understand)


def recall_application(state: State) -> None:
    """It is asked only once for a project."""
    if "application" in state.remembered and "application" not in state.interview | state.given:
        said = state.interview["application"] = state.remembered["application"]
        if said:
            state.say(f'You told me: "{said}". If that has changed, say "change the application".', "quiet")


def skip(state: State, keys: Sequence[str] = OPTIONAL) -> None:
    for key in keys:
        if key not in state.interview and key not in state.given:
            state.interview[key] = state.remembered.get(key, "")
            state.skipped.append(key)


def _value(question: Question, text: str) -> str:
    if question.key == "prefix":
        return parse_prefix(text)
    if question.key == "never" and explicit(text) is False:
        return ""
    if question.key == "application" and (explicit(text) is not None or is_casual_yes(text)):
        return ""  # the traces speak for themselves, and their text is never kept as the person's
    return chosen(text, question.options) or text


def _cut_short(state: State, services: Services, question: Question, answer: Answer) -> str:
    """An assistant that has read the traces and brings its own proposal needs no interview."""
    value = _value(question, answer.text)
    outcome = take_supplied(state, services, answer)
    if value:
        state.interview[question.key] = value
    for key in ("concern", *OPTIONAL):
        if given := state.given.pop(key, None):
            state.interview[key] = given.answer.text
    state.interview.setdefault("concern", state.candidates[0].dimension)
    skip(state)
    return outcome


def _own_reading(state: State, services: Services) -> Facts:
    group = known(state.group)
    first = services.reader(state).readings[:1]
    facts = {"runs": f"{group.count:,} of {', '.join(group.names[:3])}"}
    for title, role in (("is told", "instructions"), ("is asked, for example", "request")):
        if first and (text := masked_role(first[0], role)):
            facts[title] = preview(text, SUMMARY_CHARACTERS)
    if group.tools:
        facts["calls"] = preview(", ".join(tool.name for tool in group.tools), SUMMARY_CHARACTERS)
    if group.layout.context:
        facts["answers from"] = "documents that it retrieves"
    return Facts(title="The application, as its traces show it", facts=facts)


def _questions(state: State, services: Services) -> list[Question]:
    group = known(state.group)
    seen = [Option(value=finding.title, label=finding.share_of(group.count)) for finding in group.findings[:5]]
    picking = " Pick one that I saw, or say it in your own words." if seen else ""
    if services.settings.has_model:
        picking += f' Or say "{DISCOVER}", and I read the runs for failures that the scan cannot see.'
    return [
        Question(
            key="application",
            text="Is that what the application does? If not, say it in a sentence. Or just say what to check for.",
            details=[_own_reading(state, services)],
            default="yes",
            free_text=True,
            why="It helps me propose evaluators that suit the job, and the traces may not tell all of it.",
        ),
        Question(
            key="concern",
            text=f"Which quality concern matters most?{picking}",
            options=seen,
            free_text=True,
            why="Each evaluator measures one thing, and your concern decides which comes first.",
        ),
        Question(
            key="never",
            text="Which failure must never happen?",
            default=state.remembered.get("never", ""),
            free_text=True,
            why="A rare but grave failure may be missing from recent traces. You can leave it blank.",
        ),
        Question(
            key="prefix",
            text="A prefix for names, such as acme-?",
            default=state.remembered.get("prefix", ""),
            why="It goes on every evaluator, prompt and rule, so that yours stand out in a shared workspace.",
        ),
    ]
