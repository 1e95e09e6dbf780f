"""Step 6, and its undoing."""

import os
from pathlib import Path

from ..common.display import Facts
from ..errors import EvaluatorFault
from ..evaluators import files, rules_file
from ..evaluators.remark import Remark
from ..evaluators.shutdowns import is_retired
from ..manage.ownership import NameTaken
from ..views.backtest import remarks_view
from ..workspace import evaluators, rules
from ..workspace.prompts import delete_prompt
from ..workspace.targets import target_by_id
from .asking import approval
from .cases import save_cases
from .intents import Revise
from .labelling import carry_labels
from .listing import rule_entry
from .questions import Question
from .services import Services
from .state import State, known
from .verdicts import needs_backtest_first


def build(state: State, services: Services) -> str:
    work, plan, root = state.work, state.plan, services.settings.folder
    if needs_new_model(state):
        return "redraft"
    if needs_backtest_first(state, services):
        return "backtest_first"
    name, api = plan.evaluator.name, services.api_for(state)
    work.file, work.function = os.path.relpath(_save(state, root), root), None
    save_cases(state, services)
    carry_labels(state, services)
    if api:  # the settings may point at another workspace since the conversation began
        target_by_id(api, plan.target.kind, plan.target.id)
    try:
        work.held = plan.write_evaluator(api, work.approved_config, services.reader(state).runs)
    except NameTaken as error:
        if state.by == "script":
            raise
        state.say(f"Since you were asked, something else has taken the name. {error}", "warning")
        work.request = Revise(revised=plan.evaluator)
        return "redraft"
    except EvaluatorFault as error:
        work.faults = [Remark(kind="hosted_blank", message=str(error))]
        state.shown += remarks_view(work.faults)
        return "fault"
    state.note_writes(plan)
    work.built, work.hosted_draft = plan.evaluator, work.draft
    if state.dry_run:
        state.say(f"Saved {work.file}. This is a dry run, so the evaluator was not created.", "good")
    else:
        state.say(f"{name} is in LangSmith as {known(work.held).id}, and saved as {work.file}.", "good")
    if work.is_revisited:
        return "revised"
    return "tested" if plan.edits_live_evaluator and work.report and work.report.results else "next"


def _save(state: State, root: Path) -> Path:
    """A revision of one that `rules.yaml` lists takes the place of its file."""
    work, evaluator = state.work, state.plan.evaluator
    if not (work.is_revisited or work.status):
        return files.save(root / "evaluators", evaluator, replacing=work.built)
    saved = rules_file.save_revision(root, evaluator, known(state.target).name, work.built)
    is_what_they_named = work.own_file and (root / work.own_file).resolve() == saved.path.resolve()
    if saved.unapplied_edit and not is_what_they_named:
        state.say(f"That file had an edit that was never applied. It is kept as {saved.unapplied_edit}.", "warning")
    return saved.path


def needs_new_model(state: State) -> bool:
    """A conversation can wait for longer than its judge's model lives. If so, this asks for the draft again."""
    draft = known(state.work.draft)
    if not is_retired(draft.definition.model):
        return False
    state.say(f"{draft.definition.model_name} has been shut down, so the judge needs another model.", "warning")
    state.work.request = Revise(revised=draft.evaluator.model_copy(update={"model": None}))
    return True


def approve_remove(state: State, _: Services) -> str:
    work = state.work
    if work.built is None:
        return "nothing_built"
    if work.was_live:
        state.say(f"{work.built.name} was attached before this conversation. `evalsmith delete` removes it.")
        return "no"
    if state.dry_run:
        return "yes"
    going = {"rule": work.rule_id, "evaluator": known(work.held).id, "prompt": work.new_prompt and work.built.name}
    question = Question(
        key="approve_remove",
        text=f"Remove what was created for {work.built.name} from LangSmith? Its file stays.",
        details=[Facts(title="To remove", facts={kind: name for kind, name in going.items() if name})],
        why="Otherwise it stays in the workspace" + (", and keeps scoring." if work.rule_id else ", unused."),
    )
    return "yes" if approval(state, question) else "no"


def remove(state: State, services: Services) -> str:
    work, name = state.work, known(state.work.built).name
    if not state.dry_run:
        if work.rule_id:
            rules.delete_rule(services.api, work.rule_id)
        evaluators.delete_evaluator(services.api, known(work.held).id)
        if work.new_prompt and len(evaluators.list_evaluators(services.api, name)) == 0:
            delete_prompt(services.api, name)
    if work.status and not work.keeps_entry and (entry := rule_entry(state)):
        rules_file.forget(services.settings.folder, entry)
    state.evaluators = [built for built in state.evaluators if built.name != name]
    state.forget_writes(name)
    state.without_rule.pop(name, None)
    work.held = work.rule_id = work.built = None
    state.say(f"Dropped {name}.")
    return "next"
