"""Where a draft's text comes from: the catalogue, the model, an assistant or the person's own file."""

from pathlib import Path

from ..backtest.choices import listing_of
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.adapt import prefixed
from ..evaluators.candidates import Candidate, Rejection
from ..evaluators.cases import has_several_evaluators
from ..evaluators.catalogue import BY_NAME
from ..evaluators.generation.fitting import fit
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator, slug
from ..traces.child_steps import step_described
from ..traces.masking import mask
from ..views.backtest import remarks_view
from ..workspace.rule_filters import is_aimed_at_a_step
from .consulting import consulting
from .services import Services
from .state import State, known
from .work_state import Draft, Origin, Work


def make_evaluator(state: State, services: Services) -> tuple[Evaluator, Origin]:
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
        if entry.has_strictness:
            return fit(entry, evaluator.name, services.reader(state), strictness_wanted(work)), "catalogue"
    if services.settings.has_model:
        return _from_model(state, services, work.candidate or _described(evaluator), evaluator.name), "model"
    path = files.save_draft(services.settings.folder, evaluator)
    adding = ' To add a sentence to the rubric, answer "add: ...".' if evaluator.calls_model else ""
    raise BadInput(f"With no model, I cannot make that change.{adding} Edit {path} and answer with that path.")


def strictness_wanted(work: Work) -> int:
    return work.draft.strictness + work.request.strictness if work.draft else 0


def _from_file(state: State, services: Services, file: str) -> Evaluator:
    work = state.work
    path = Path(file).expanduser()
    if work.draft and not _continues(work, work.draft, path):
        state.work = work = Work(request=work.request, must_backtest=work.must_backtest)
    work.own_file = str(path)
    listed = listing_of(services.settings.folder / path, None, known(state.target))
    step = work.request.step
    if not step and not work.draft and listed and is_aimed_at_a_step(listed.filter):
        step = listed.filter
    if step:
        _aim_at_step(state, services, step)
    evaluator, warnings = files.load(
        services.settings.folder / path,
        name=work.draft.evaluator.name if work.draft else None,
        function=work.function if has_several_evaluators(services.settings.folder / path) else None,
        prefix="" if work.is_revisited else state.interview["prefix"],
        for_dataset=state.is_dataset,
    )
    state.shown += remarks_view([], warnings)
    return listed.graded(evaluator) if listed else evaluator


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
            raise Rejection(listed_problems(problems))

    current = state.work.draft
    change = (current.evaluator, known(state.work.request.words)) if current else None
    with consulting(state, services) as drafter:
        return drafter.draft(candidate, name, check, change)


def _described(evaluator: Evaluator) -> Candidate:
    """A person's own file has no proposal behind it."""
    blank = dict.fromkeys(("catalogue", "passes", "fails", "why"), "")
    own = {"score": "bool"} | evaluator.model_dump(
        include={"name", "kind", "score", "unit", "categories", "failing", "better"}, exclude_none=True
    )
    return Candidate.model_validate(blank | own | {"dimension": evaluator.name, "fields": []})


def listed_problems(problems: list[Remark]) -> str:
    return mask(" ".join(map(str, problems)))
