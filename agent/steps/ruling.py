"""The interview about failure modes: is this a failure here?"""

import re
from collections.abc import Iterator

from ..common.display import Text, counted
from ..discovery.discoverer import Discoverer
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

_HOW = (
    'Answer yes or no, with a comma and why if you like; or dismiss, "rename NAME", "merge NAME", undo, skip or done.'
)
# "No problem" is no no, so a reason is set off by a mark or by "because".
_REPLY = re.compile(
    r"""(?P<act> (?:yes|no|y|n) (?=$|\ ?[,:;.!-]|\ because\b) | (?:dismiss|rename|merge|restore|undo|skip|done)\b )
        [\s,:;.!-]* (?P<rest>.*)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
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
    before = [mode.model_copy(deep=True) for mode in notebook.modes]
    try:
        state.say(_act_on(said["act"].lower(), said["rest"].strip(), session, discoverer), "quiet")
    except BadInput as error:
        return state.back(str(error))
    if notebook.modes != before:
        session.undo_modes = [mode for mode in before if mode not in notebook.modes]
        session.undo_names = [mode.name for mode in notebook.modes if mode not in before]
    return "next"


def _act_on(act: str, rest: str, session: Discovering, discoverer: Discoverer) -> str:
    """Gives what was done, in words."""
    notebook, mode, name = discoverer.notebook, session.mode, _LINKING_WORD.sub("", rest)
    match act:
        case "yes" | "y":
            notebook.judge_run(mode, session.run_id, True, rest)
            return f"A failure, so {mode} is confirmed."
        case "no" | "n":
            notebook.judge_run(mode, session.run_id, False, rest)
            return f"Not a failure, so that run is out of {mode}."
        case "dismiss":
            notebook.dismiss(mode, rest)
            return f"{mode} is dismissed."
        case "restore":
            notebook.restore(rest)
            return f"{notebook.mode(rest).name} is back."
        case "rename":
            notebook.rename(mode, name)
            session.mode = notebook.mode(name).name
            return f"{mode} is now {session.mode}."
        case "merge":
            other = notebook.mode(_named(name, discoverer.standing().modes)).name
            notebook.merge(mode, other)
            return f"{mode} is now part of {other}."
        case "undo":
            if not session.undo_modes:
                raise BadInput("There is no answer to take back.")
            notebook.put_back(session.undo_modes, session.undo_names)
            return "Your last answer is taken back."
        case "skip":
            session.passed_over.append(mode if notebook.mode(mode).status == "open" else session.run_id)
            return "Skipped."
    session.is_done = True
    return "The rest can wait."


def _waiting(modes: list[FoundMode], notebook: Notebook, session: Discovering) -> Iterator[tuple[FoundMode, Claim]]:
    """Each open mode's clearest run, and then the doubtful runs of the confirmed modes. One in hand comes first."""
    for mode in sorted(modes, key=lambda mode: (mode.status != "open", mode.name != session.mode)):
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
