"""The interview about failure modes: is this a failure here?"""

import re
from collections.abc import Iterator

from ..common.display import Text, counted
from ..discovery.findings import FoundMode
from ..discovery.notebook import Claim, Notebook
from ..errors import BadInput
from ..views.discovery import claim_view, modes_view
from .asking import ask
from .discovery_state import Discovering
from .questions import Answer, Question
from .services import Services
from .state import State, known

MOST_REFUSED_RUNS = 2
"""After so many of a mode's runs are not failures, no more of them are shown."""
MOST_RULINGS_A_MODE = 4

_HOW = 'Answer yes or no, with why if you like; or dismiss, "rename NAME", "merge NAME", skip or done.'
_REPLY = re.compile(
    r"(?P<act>yes|no|y|n|dismiss|rename|merge|restore|skip|done)\b[\s,:;.!-]*(?P<rest>.*)", re.IGNORECASE | re.DOTALL
)
_LINKING_WORD = re.compile(r"^(it )?(to|with|into) ", re.IGNORECASE)


def next_ruling(state: State, services: Services) -> str:
    session, discoverer = known(state.discovering), services.discoverer(state)
    found = discoverer.standing()
    waiting = None if session.is_done else next(_waiting(found.modes, discoverer.notebook, session), None)
    if waiting is None:
        if session.mode:
            state.shown += modes_view(found)
        session.confirmed = [mode.name for mode in found.modes if mode.status == "confirmed"]
        session.mode, session.details, session.is_done = "", [], False
        return "done"
    mode, claim = waiting
    heading = f"{mode.name}, in {counted(len(mode.runs), 'run')}: {mode.description}"
    session.mode, session.run_id = mode.name, claim.run_id
    session.details = [Text(text=heading, tone="heading"), claim_view(claim, discoverer.transcript(claim.run_id))]
    return "ask"


def ask_ruling(state: State, _: Services) -> str:
    session = known(state.discovering)
    question = Question(
        key="ruling",
        text=f"Is this a failure here? {_HOW}",
        details=session.details,
        why="Yes confirms the mode, no overrules this run, and dismiss drops the mode. The next reading follows you.",
        person_only=True,
    )

    def understand(answer: Answer) -> str:
        if not _REPLY.fullmatch(answer.text):
            raise ValueError(_HOW)
        return answer.text

    session.reply = ask(state, question, understand)
    return "next"


def keep_ruling(state: State, services: Services) -> str:
    session, discoverer = known(state.discovering), services.discoverer(state)
    said, notebook = known(_REPLY.fullmatch(session.reply)), discoverer.notebook
    act, rest = said["act"].lower(), said["rest"].strip()
    try:
        match act:
            case "yes" | "y":
                notebook.judge_run(session.mode, session.run_id, True, rest)
                notebook.judge_mode(session.mode, True)
            case "no" | "n":
                notebook.judge_run(session.mode, session.run_id, False, rest)
            case "dismiss":
                notebook.judge_mode(session.mode, False, rest)
            case "restore":
                notebook.judge_mode(rest, True)
            case "rename":
                notebook.rename(session.mode, _LINKING_WORD.sub("", rest))
            case "merge":
                notebook.merge(session.mode, _named(_LINKING_WORD.sub("", rest), discoverer.standing().modes))
            case "skip":
                is_open = notebook.mode(session.mode).status == "open"
                session.passed_over.append(session.mode if is_open else session.run_id)
            case "done":
                session.is_done = True
    except BadInput as error:
        return state.back(str(error))
    return "next"


def _waiting(modes: list[FoundMode], notebook: Notebook, session: Discovering) -> Iterator[tuple[FoundMode, Claim]]:
    """Each open mode's clearest run, and then the doubtful runs of the confirmed modes."""
    for mode in sorted(modes, key=lambda mode: mode.status != "open"):
        rulings = notebook.mode(mode.name).rulings
        refused = sum(not ruling.is_failure for ruling in rulings.values())
        is_open = mode.status == "open"
        has_had_enough = refused >= MOST_REFUSED_RUNS if is_open else len(rulings) >= MOST_RULINGS_A_MODE
        if has_had_enough or mode.name in session.passed_over:
            continue
        unruled = [claim for claim in mode.runs if claim.run_id not in [*rulings, *session.passed_over]]
        yield from ((mode, claim) for claim in unruled if is_open or claim.is_doubtful)


def _named(said: str, modes: list[FoundMode]) -> str:
    """By its name, or its number in the table."""
    return {str(number): mode.name for number, mode in enumerate(modes, start=1)}.get(said, said)
