"""On a return visit: marking a false alarm, and revising the evaluator that raised it."""

from collections import defaultdict

from ..backtest.label_store import LabelStore
from ..backtest.labels import LOCAL_CORRECTION, Label
from ..common import texts
from ..common.display import counted
from ..errors import BadInput
from ..evaluators import files
from ..traces.masking import mask
from .asking import ask
from .attaching import note_built
from .errands import errand_of
from .intents import Revise
from .listing import list_revised
from .live_work import group_scored, live_version, work_on
from .questions import Answer, Question
from .services import Services
from .state import State, known
from .words import explicit
from .work_state import Work

CORRECTIONS_TOLD = 10


def check_meant(state: State, _: Services) -> str:
    """Only the person gives a label, and only to a run that they have picked out."""
    return "sure" if known(state.visit).to_label and state.by == "person" else "ask"


def ask_which_failure(state: State, _: Services) -> str:
    visit = known(state.visit)
    kind = "a false alarm" if known(visit.errand).action == "false_alarm" else "a real failure"
    numbers = " and ".join(str(visit.listed.index(each) + 1) for each in visit.to_label)
    listed = "; ".join(f"run {each.run_id}, flagged by {each.name}" for each in visit.to_label)
    question = Question(
        key="which_failure",
        text=f"Is number {numbers} {kind}? That is {listed}." if numbers else f"Which is {kind}? Give its number.",
        default="yes" if numbers else None,
        why="It becomes your label, which every later version of the evaluator is tested on.",
        person_only=True,
    )

    def understand(answer: Answer) -> bool:
        said = explicit(answer.text)
        if said is False or (said and numbers):
            return said
        errand = errand_of(f"{answer.text} is real", [])
        if not (errand and (errand.numbers or errand.run_ids)):
            raise ValueError(f"Give a number from 1 to {len(visit.listed)}, or answer no.")
        visit.to_label = visit.failures_meant(errand)
        return True

    return "sure" if ask(state, question, understand) else "no"


def keep_corrections(state: State, services: Services) -> str:
    visit = known(state.visit)
    errand = known(visit.errand)
    is_false_alarm = errand.action == "false_alarm"
    note = mask(errand.words) or None
    label = Label("pass", note=note, origin=LOCAL_CORRECTION) if is_false_alarm else Label("fail", note=note)
    run_ids = defaultdict(list)
    for failure in visit.to_label:
        run_ids[failure.name].append(failure.run_id)
    for name, ids in run_ids.items():
        try:
            live_version(state, services, visit.meant(name, "")).store.keep(dict.fromkeys(ids, label))
        except BadInput as error:
            state.say(f"No label was kept. {error}", "warning")
            continue
        then = ' Say "fix it" when you have marked all that you want to.' if is_false_alarm else ""
        state.say(f"Labelled {label.verdict} for {name}: {', '.join(ids)}.{then}", "good")
    return "next"


def take_up(state: State, services: Services) -> str:
    visit = known(state.visit)
    errand = known(visit.errand)
    try:
        version = live_version(state, services, visit.meant(errand.name, "fix"), run_ids=None)
        state.work = work = work_on(state, services, version)
    except BadInput as error:
        return state.back(str(error))
    state.group = group_scored(state, services)
    state.last_asker = "ask_revision"  # where a revision that fails leads back to
    corrections = _corrections(version.store)
    if services.settings.has_model and (errand.words or corrections):
        asked = texts.prompt("corrections", runs="\n".join(corrections)) if corrections else ""
        work.request = Revise(words=f"{errand.words}\n{asked}".strip())
        return "draft"
    if not services.settings.has_model:
        root = services.settings.folder
        file = files.as_typed(root, root / work.file) if work.file else files.save_draft(root, known(work.built))
        tested = f" It is then tested on your {counted(len(corrections), 'correction')}." if corrections else ""
        state.say(f"With no model, I cannot write the change. Edit {file}, and answer with that path.{tested}")
    return "ask"


def close_revision(state: State, services: Services) -> str:
    """The live rule already scores with the new version, and keeps every setting."""
    work = state.work
    work.rule, work.rule_id = state.plan.with_rule().rule, state.plan.live_rule["id"]
    note_built(state, "planned" if state.dry_run else "attached")
    if not state.dry_run:
        state.say("Its rule is as it was, and scores new runs with this version. Earlier scores stay.", "quiet")
    list_revised(state, services.settings.folder)
    return "next"


def back_to_visit(state: State, _: Services) -> str:
    state.work = Work()
    return "next"


def _corrections(store: LabelStore) -> list[str]:
    """The latest."""
    labels = sorted(store.read().given.items(), key=lambda pair: pair[1].at, reverse=True)
    corrected = [(run_id, label) for run_id, label in labels if label.is_correction][:CORRECTIONS_TOLD]
    return [f"- {run_id} should {label.verdict}. {label.note or ''}".strip() for run_id, label in corrected]
