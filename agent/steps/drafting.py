"""Step 5, first half: make a draft, and check it so that nobody is asked to approve what cannot run."""

from pathlib import Path

from ..backtest.choices import listing_of
from ..backtest.results import Report
from ..common import texts
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.adapt import prefixed
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.cases import Case
from ..evaluators.catalogue import BY_NAME
from ..evaluators.catalogue.defects import entry_measuring
from ..evaluators.generation.fitting import fit, has_strictness
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, slug
from ..evaluators.units import RUN
from ..llm.drafting import REPAIRS, GaveUp
from ..manage.ownership import NameTaken
from ..manage.plan import Plan
from ..traces.child_steps import step_described
from ..traces.masking import mask
from ..views.backtest import remarks_view
from ..workspace.definitions import Definition, define
from ..workspace.models import missing_secrets
from ..workspace.prompts import find_prompt
from ..workspace.rule_filters import keeps_to_roots, picks_runs
from .cases import supply_cases
from .consulting import consulting
from .discovering import keep_mode_labels
from .intents import Revise
from .permissions import require_permission
from .sampling import tested_price
from .services import Services
from .state import Draft, Origin, State, Work, known
from .verdicts import after_free_test, conclude, standing


def draft(state: State, services: Services) -> str:
    if services.settings.has_model and _is_the_models_task(state.work):
        require_permission(state, services)
    before = state.work.model_copy(deep=True)
    has_author = services.settings.has_model or before.request != Revise()
    if not (before.draft or has_author or known(before.candidate).catalogue):
        return "needs_author"
    try:
        _put_in_hand(state, services)
        report = services.backtest(state, whole=True).run_for_free()
    except (BadInput, Rejection) as error:
        state.work = before
        return state.back(str(error))
    except GaveUp as error:
        state.work = before
        return _give_up(state, error)
    if report.verdict == "broken" and state.by != "script":
        state.work = before
        return state.back(_listed(report.problems))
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
    work.request = Revise(words=f"Fix these faults: {_listed(work.faults)}", is_repair=True)
    return "redraft"


def _is_the_models_task(work: Work) -> bool:
    if work.draft or work.request.file:
        return bool(work.request.words) and not work.request.sentence
    return not known(work.candidate).catalogue


def _put_in_hand(state: State, services: Services) -> None:
    evaluator, origin = _make(state, services)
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
        strictness=_strictness(work),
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


def _make(state: State, services: Services) -> tuple[Evaluator, Origin]:
    work, request = state.work, state.work.request
    if request.file:
        return _from_file(state, services, request.file), "file"
    if work.draft:
        return _revised(state, services, work.draft)
    candidate = known(work.candidate)
    name = prefixed(state.interview["prefix"], candidate.name)
    if request.text and candidate.catalogue:
        raise BadInput(f"{candidate.name} is ready-made. To supply a draft of your own, first propose it by name.")
    if request.text:
        return services.drafter(state).supplied(request.text, name, candidate.kind), "model"
    if candidate.catalogue:
        return fit(BY_NAME[candidate.catalogue], name, services.reader(state)), "catalogue"
    return _from_model(state, services, candidate, name), "model"


def _revised(state: State, services: Services, current: Draft) -> tuple[Evaluator, Origin]:
    work, request, evaluator = state.work, state.work.request, current.evaluator
    if (request.pass_at, request.better, request.failing) != (None, None, None):
        graded = evaluator.with_grading(pass_at=request.pass_at, better=request.better, failing=request.failing)
        return graded, current.origin
    if request.revised:
        return request.revised, current.origin if request.revised == evaluator else "model"
    if request.text:
        return services.drafter(state).supplied(request.text, evaluator.name, evaluator.kind), "model"
    if request.sentence:
        return evaluator.with_sentence(request.sentence), current.origin
    if request.strictness and current.origin == "catalogue":
        entry = BY_NAME[known(work.candidate).catalogue]
        if has_strictness(entry):
            return fit(entry, evaluator.name, services.reader(state), _strictness(work)), "catalogue"
    if services.settings.has_model:
        return _from_model(state, services, work.candidate or _described(evaluator), evaluator.name), "model"
    path = files.save_draft(services.settings.folder, evaluator)
    adding = ' To add a sentence to the rubric, answer "add: ...".' if evaluator.calls_model else ""
    raise BadInput(f"With no model, I cannot make that change.{adding} Edit {path} and answer with that path.")


def _strictness(work: Work) -> int:
    return work.draft.strictness + work.request.strictness if work.draft else 0


def _from_file(state: State, services: Services, file: str) -> Evaluator:
    work = state.work
    path = Path(file).expanduser()
    if work.draft and not _continues(work, work.draft, path):
        state.work = work = Work(request=work.request, must_backtest=work.must_backtest)
    work.own_file = str(path)
    listed = listing_of(services.settings.folder / path, None, known(state.target))
    listed_step = (
        listed.filter
        if listed and not work.draft and picks_runs(listed.filter) and not keeps_to_roots(listed.filter)
        else None
    )
    if step := work.request.step or listed_step:
        _aim_at_step(state, services, step)
    evaluator, warnings = files.load(
        services.settings.folder / path,
        name=work.draft.evaluator.name if work.draft else None,
        prefix="" if work.is_revisited else state.interview["prefix"],
        for_dataset=state.is_dataset,
    )
    state.shown += remarks_view([], warnings)
    return (
        evaluator.with_grading(**listed.model_dump(include={"pass_at", "better", "failing"})) if listed else evaluator
    )


def _aim_at_step(state: State, services: Services, described: str) -> None:
    if state.is_dataset:
        raise BadInput("A dataset's rule scores whole experiment runs, so it cannot be aimed at a step.")
    step = step_described(described, [aim.step for aim in services.aims(state).steps if aim.step])
    if (state.work.rule_id or state.work.was_live) and step != state.work.step:
        raise BadInput("Its rule is live, and stays aimed where it is. Drop it, and start another.")
    state.work.own_step = step


def _continues(work: Work, current: Draft, file: Path) -> bool:
    """A file that is no edited copy of an unbuilt draft is another evaluator, with its own name, cases and labels."""
    is_namesake = slug(file.stem.replace("_", "-")) == slug(current.evaluator.name.replace("_", "-"))
    return bool(work.built or work.held) or is_namesake or str(file) == work.own_file


def _from_model(state: State, services: Services, candidate: Candidate, name: str) -> Evaluator:
    def check(evaluator: Evaluator) -> None:
        trial = services.trial(state, evaluator)
        if problems := trial.tester.check(trial.selection.runs).problems:
            raise Rejection(_listed(problems))

    current = state.work.draft
    change = (current.evaluator, known(state.work.request.words)) if current else None
    with consulting(state, services) as drafter:
        return drafter.draft(candidate, name, check, change)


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


def _described(evaluator: Evaluator) -> Candidate:
    """A person's own file has no proposal behind it."""
    blank = dict.fromkeys(("catalogue", "passes", "fails", "why"), "")
    own = {"score": "bool"} | evaluator.model_dump(
        include={"name", "kind", "score", "unit", "categories", "failing", "better"}, exclude_none=True
    )
    return Candidate.model_validate(blank | own | {"dimension": evaluator.name, "fields": []})


def _listed(problems: list[Remark]) -> str:
    return mask(" ".join(map(str, problems)))
