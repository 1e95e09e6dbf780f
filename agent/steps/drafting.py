"""Step 5, first half: make a draft, and check it so that nobody is asked to approve what cannot run."""

from ..backtest.results import Report
from ..common import texts
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.candidates import Rejection
from ..evaluators.cases import Case
from ..evaluators.catalogue.defects import entry_measuring
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN
from ..llm.drafting import REPAIRS, GaveUp
from ..manage.ownership import NameTaken
from ..manage.plan import Plan
from ..traces.masking import mask
from ..workspace.definitions import Definition, define
from ..workspace.models import missing_secrets
from ..workspace.prompts import find_prompt
from .authoring import listed_problems, make_evaluator, strictness_wanted
from .cases import supply_cases
from .discovering import keep_mode_labels
from .intents import Revise
from .permissions import require_permission
from .sampling import tested_price
from .services import Services
from .state import State, known
from .verdicts import after_free_test, conclude, standing
from .work_state import Draft, Origin, Work


def draft(state: State, services: Services) -> str:
    if services.settings.has_model and _is_the_models_task(state.work):
        require_permission(state, services)
    before = state.work.model_copy(deep=True)
    has_author = services.settings.has_model or before.request != Revise()
    if not (before.draft or has_author or known(before.candidate).catalogue):
        return "needs_author"
    try:
        _put_in_hand(state, services)
        report = services.free_report(services.backtest(state, whole=True))
    except (BadInput, Rejection) as error:
        state.work = before
        return state.back(str(error))
    except GaveUp as error:
        state.work = before
        return _give_up(state, error)
    if report.verdict == "broken" and state.by != "script":
        state.work = before
        return state.back(listed_problems(report.problems))
    if _model_should_mend(state, report):
        return _ask_to_mend(state, services, report)
    return after_free_test(state, services, report)


def repair(state: State, services: Services) -> str:
    """After a fault in the backtest or in LangSmith."""
    work = state.work
    work.must_backtest = True
    if state.by == "script":
        return state.stop(1, f"{known(work.draft).evaluator.name} has faults. {standing(state)}")
    if not services.settings.has_model or work.repairs >= REPAIRS:
        return "ask"
    work.repairs += 1
    state.last_asker = "ask_revision"  # where a repair that fails leads back to
    work.request = Revise(words=f"Fix these faults: {listed_problems(work.faults)}", is_repair=True)
    return "redraft"


def _is_the_models_task(work: Work) -> bool:
    if work.draft or work.request.file:
        return bool(work.request.words) and not work.request.sentence
    return not known(work.candidate).catalogue


def _put_in_hand(state: State, services: Services) -> None:
    evaluator, origin = make_evaluator(state, services)
    work, previous = state.work, state.work.draft
    if work.built and evaluator.kind != work.built.kind:
        raise BadInput("A built evaluator cannot change between code and judge. Drop it, and start another.")
    if work.step and evaluator.scope is not RUN:
        raise BadInput(f"{evaluator.name} scores a whole {evaluator.scope.name}, so it cannot be aimed at a step.")
    plan = _planned(state, services, _with_dimension(work, _graded_as_before(work, evaluator), origin))
    if (api := services.api_for(state)) and (missing := missing_secrets(api, plan.definition.model)):
        state.say(f"The workspace lacks the secret {', '.join(missing)}. Add it before you approve.", "warning")
    work.draft = Draft(
        evaluator=plan.evaluator,
        definition=plan.definition,
        origin=origin,
        strictness=strictness_wanted(work),
        previous=_compared_with(previous, work.request),
    )
    if plan.held and not plan.edits_evaluator:
        work.hosted_draft = work.draft
    work.price = tested_price(state, services)
    work.faults = []
    if work.report and work.report.results and not work.request.is_repair:
        work.earlier_results = work.report.results
    supply_cases(state, services)
    if origin == "model" and previous is None and work.unit != "thread" and not work.step:  # its labels are of roots
        keep_mode_labels(state, services)


def _compared_with(previous: Draft | None, request: Revise) -> Definition | None:
    """The diff of a repaired revision shows the revision too."""
    if previous and request.is_repair and previous.previous:
        return previous.previous
    return previous.definition if previous else None


def _graded_as_before(work: Work, evaluator: Evaluator) -> Evaluator:
    """A judge's text says how its scores are read. Code's does not, so its proposal or its last draft says."""
    before = work.draft.evaluator if work.draft else work.candidate
    if evaluator.calls_model or not before or work.request.better or work.request.failing is not None:
        return evaluator
    kept = before.model_dump(include={"better", "failing"}, exclude_defaults=True)
    return evaluator.with_grading(**kept | evaluator.model_dump(include=set(kept), exclude_defaults=True))


def _with_dimension(work: Work, evaluator: Evaluator, origin: Origin) -> Evaluator:
    """Its file says what it measures, so that its labels and planted defects stay with it under any name."""
    if origin == "file":
        return evaluator
    if work.draft:
        dimension = work.draft.evaluator.dimension
        return evaluator.declaring(dimension) if dimension else evaluator
    candidate = known(work.candidate)
    # A new evaluator that only shares a word with the catalogue's must not be held to that one's defects.
    is_namesake = not candidate.catalogue and entry_measuring(candidate.dimension)
    return evaluator.declaring(f"{candidate.dimension}, custom" if is_namesake else candidate.dimension)


def _model_should_mend(state: State, report: Report) -> bool:
    """Once for each draft of its own. After that the case may be what is mistaken, which is for the person to say."""
    request = state.work.request
    is_its_own = known(state.work.draft).origin == "model" and (request == Revise() or bool(request.words))
    may_try = is_its_own and not request.is_repair and state.by != "script"
    return may_try and any(case.is_wrong for case in report.cases)


def _ask_to_mend(state: State, services: Services, report: Report) -> str:
    work = state.work
    work.repairs += 1
    work.request = Revise(words=_failed_cases(report, services.cases(state)), is_repair=True)
    state.last_asker = "ask_next"  # where a repair that fails leads back to
    # It is the mended draft that will be compared with the last one that the person saw.
    earlier, work.earlier_results = work.earlier_results, []
    conclude(state, report)
    work.earlier_results = earlier
    return "again"


def _failed_cases(report: Report, cases: list[Case]) -> str:
    failed = [cases[each.number - 1].model_dump_json(exclude_defaults=True) for each in report.cases if each.is_wrong]
    return texts.prompt("failed_cases", cases=mask("\n".join(failed))[:6000])


def _give_up(state: State, error: GaveUp) -> str:
    if state.work.draft:
        return state.back(f"{error} The draft is as it was.")
    if state.by == "script":
        state.script_answers["choice"] -= 1  # the same answer now picks from the catalogue
    state.say(f"{error} Here is what the catalogue offers instead.", "warning")
    return "gave_up"


def _planned(state: State, services: Services, evaluator: Evaluator) -> Plan:
    """Settles the name before approval, so that nothing of someone else's is overwritten after it."""
    work, api, target = state.work, services.api_for(state), known(state.target)
    if work.draft and (work.held or work.built):
        return Plan(evaluator, define(api, services.settings, evaluator, work.draft.definition), target)
    plan = _under_a_free_name(state, services, evaluator)
    name = plan.evaluator.name
    if name != evaluator.name:
        state.say(f"The name {evaluator.name} is taken in this workspace, so this one is {name}.", "quiet")
    if plan.held:
        state.say(f"{name} already exists for this {target.kind}, and will be reused.", "quiet")
    work.held, work.was_live = plan.held, bool(plan.live_rule)
    work.new_prompt = bool(api and plan.definition.has_prompt and find_prompt(api, name) is None)
    return plan


def _under_a_free_name(state: State, services: Services, evaluator: Evaluator) -> Plan:
    name, number = evaluator.name, 1
    while True:
        try:
            return Plan.of(services.api_for(state), services.settings, evaluator, known(state.target), "identical")
        except NameTaken:
            if state.by == "script":  # run twice, it would attach two
                raise
        number += 1
        evaluator = files.renamed(evaluator, f"{name}-{number}", state.is_dataset)
