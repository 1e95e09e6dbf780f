"""Step 5, first half: make a draft, and check it so that nobody is asked to approve what cannot run."""

import re
from itertools import count
from pathlib import Path

from ..common.records import Json
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.adapt import prefixed
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.catalogue import BY_NAME
from ..evaluators.generation.fitting import fit, has_strictness
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, Judge
from ..llm.drafting import REPAIRS, GaveUp
from ..traces.masking import mask
from ..views.backtest import remarks_view
from ..views.evaluators import change_view
from ..workspace.definitions import Definition, define
from ..workspace.models import missing_secrets
from ..workspace.placement import handle_is_foreign, occupants
from ..workspace.prompts import find_prompt
from .proposing import report_rejections
from .services import Services
from .state import Draft, DraftOrder, State, known


def draft(state: State, services: Services) -> str:
    work, previous = state.work, state.work.draft
    if not (previous or services.settings.has_model or work.request != DraftOrder() or known(work.candidate).catalogue):
        return "needs_author"
    try:
        made = _make(state, services)
    except (BadInput, Rejection) as error:
        return state.back(str(error))
    except GaveUp as error:
        if previous:
            return state.back(f"{error} The draft is as it was.")
        if state.by == "script":
            state.script_answers["choice"] -= 1  # the same answer now picks from the catalogue
        state.say(f"{error} Here is what the catalogue offers instead.", "warning")
        return "gave_up"
    report = services.backtest(state, made.evaluator, whole=True).check()
    if report.problems and state.by == "script":
        state.shown += remarks_view(report.problems)
        return state.stop(1, f"{made.evaluator.name} has faults, so it was not built.")
    if report.problems:
        return state.back(_listed(report.problems))
    try:
        made = _placed(state, services, made)
    except BadInput as error:
        return state.back(str(error))
    state.shown += remarks_view([], report.warnings)
    if previous:
        state.shown.append(change_view(previous.definition, made.definition))
    if (api := services.api_for(state)) and (missing := missing_secrets(api, made.definition.model)):
        state.say(f"The workspace lacks the secret {', '.join(missing)}. Add it before you approve.", "warning")
    work.draft, work.faults, work.report = made, [], None
    return "next"


def repair(state: State, services: Services) -> str:
    """After a fault in the backtest or in LangSmith."""
    work = state.work
    if state.by == "script":
        standing = "Its rule is attached: fix or delete it." if work.rule_id else "No rule was attached."
        return state.stop(1, f"{known(work.draft).evaluator.name} has faults. {standing}")
    if not services.settings.has_model or work.repairs >= REPAIRS:
        return "ask"
    work.repairs += 1
    state.last_asker = "ask_revision"  # where a repair that fails leads back to
    work.request = DraftOrder(words=f"Fix these faults: {_listed(work.faults)}")
    return "redraft"


def _make(state: State, services: Services) -> Draft:
    work, request = state.work, state.work.request
    current = work.draft
    if request.pass_at is not None:
        evaluator = known(current).evaluator.model_copy(update={"pass_at": request.pass_at})
        return known(current).model_copy(update={"evaluator": evaluator})
    if request.revised:
        return _draft(state, services, request.revised, "model")
    if request.file:
        evaluator, warnings = files.load(
            services.settings.folder / Path(request.file).expanduser(),
            name=current.evaluator.name if current else None,
            prefix=state.interview["prefix"],
            for_dataset=state.is_dataset,
        )
        state.shown += remarks_view([], warnings)
        return _draft(state, services, evaluator, "file")
    candidate = work.candidate or _described(known(current).evaluator)
    name = current.evaluator.name if current else prefixed(state.interview["prefix"], candidate.name)
    if request.text:
        kind = current.evaluator.kind if current else candidate.kind
        return _draft(state, services, services.drafter(state).supplied(request.text, name, kind), "model")
    step = _strictness_step(request.words or "")
    if candidate.catalogue and (not current or (current.origin == "catalogue" and step)):
        entry, strictness = BY_NAME[candidate.catalogue], current.strictness + step if current else 0
        if not current or has_strictness(entry):
            made = _draft(state, services, fit(entry, name, services.reader(state), strictness), "catalogue")
            return made.model_copy(update={"strictness": strictness})
    if services.settings.has_model:
        return _draft(state, services, _from_model(state, services, candidate, name), "model")
    return _without_model(state, services, known(current), known(request.words))


def _from_model(state: State, services: Services, candidate: Candidate, name: str) -> Evaluator:
    def check(evaluator: Evaluator) -> None:
        if problems := services.backtest(state, evaluator, whole=True).check().problems:
            raise Rejection(_listed(problems))

    drafter, current = services.drafter(state), state.work.draft
    change = (current.evaluator, known(state.work.request.words)) if current else None
    try:
        return drafter.draft(candidate, name, check, change)
    finally:
        report_rejections(state, drafter)


def _without_model(state: State, services: Services, current: Draft, words: str) -> Draft:
    addition = re.fullmatch(r"add:\s*(.+)", words, re.IGNORECASE | re.DOTALL)
    if isinstance(current.evaluator, Judge) and addition:
        revised = current.evaluator.model_copy(update={"rubric": f"{current.evaluator.rubric}\n{addition[1]}"})
        return _draft(state, services, revised, current.origin)
    path = files.save_draft(services.settings.folder, current.evaluator)
    adding = ' To add a sentence to the rubric, answer "add: ...".' * isinstance(current.evaluator, Judge)
    raise BadInput(f"With no model, I cannot make that change.{adding} Edit {path} and answer with that path.")


def _draft(state: State, services: Services, evaluator: Evaluator, origin: str) -> Draft:
    if state.work.built and evaluator.kind != state.work.built.kind:
        raise BadInput(
            "An evaluator cannot change between code and judge once it is built. Drop it, and start another."
        )
    definition = define(services.api_for(state), services.settings, evaluator)
    return Draft.model_validate({"evaluator": evaluator, "definition": definition, "origin": origin})


def _placed(state: State, services: Services, made: Draft) -> Draft:
    """Settles the name before approval, so that nothing of someone else's is overwritten after it."""
    if state.traces or state.work.evaluator_id or state.work.built:
        return made
    name = made.evaluator.name
    for number in count(2):
        if _claim(state, services, made.definition):
            break
        if state.by == "script":
            raise BadInput(f"The name {name} is taken. Use a prefix, or `evalsmith upload --replace` to change it.")
        made = _draft(state, services, files.renamed(made.evaluator, f"{name}-{number}", state.is_dataset), made.origin)
    if made.evaluator.name != name:
        state.say(f"The name {name} is taken in this workspace, so this one is {made.evaluator.name}.", "quiet")
    return made


def _claim(state: State, services: Services, definition: Definition) -> bool:
    """Whether the name is free, or held by this very evaluator or an unattached leftover, which is then reused."""
    api, work = services.api, state.work
    if definition.prompt:
        if handle_is_foreign(api, definition.name):
            return False
        work.new_prompt = find_prompt(api, definition.name) is None
    held = occupants(api, definition.name, known(state.target))
    if not held:
        return True
    occupant = held[0]
    is_same = occupant.definition.fingerprint == definition.fingerprint
    is_leftover = not occupant.rules and bool(occupant.definition.prompt) == bool(definition.prompt)
    if len(held) > 1 or occupant.shared_with or not (is_same or is_leftover):
        return False
    work.evaluator_id, work.hosted_fingerprint = occupant.id, occupant.definition.fingerprint
    work.live_rule = occupant.rules[0] if occupant.rules else {}
    state.say(f"{definition.name} already exists for this {known(state.target).kind}, and will be reused.", "quiet")
    return True


def _described(evaluator: Evaluator) -> Candidate:
    """A person's own file has no proposal behind it."""
    score = evaluator.score if isinstance(evaluator, Judge) else "bool"
    blank: Json = dict.fromkeys(("catalogue", "passes", "fails", "why"), "")
    return Candidate(
        name=evaluator.name, kind=evaluator.kind, dimension=evaluator.name, score=score, fields=[], **blank
    )


def _strictness_step(words: str) -> int:
    looser = re.search(r"\b(looser|lenient|less strict|too strict|relax|softer)", words, re.IGNORECASE)
    stricter = re.search(r"\b(strict|tighter|harsher|tougher)", words, re.IGNORECASE)
    # A longer request says more than a dial can do.
    return 0 if len(words.split()) > 7 else -1 if looser else 1 if stricter else 0


def _listed(problems: list[Remark]) -> str:
    return mask(" ".join(map(str, problems)))
