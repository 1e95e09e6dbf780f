"""Step 6, and its undoing."""

from ..common.display import Facts
from ..errors import BadInput
from ..evaluators import files, rules_file
from ..workspace import evaluators, rules
from ..workspace.definitions import saved_definition
from ..workspace.models import require_secrets
from ..workspace.prompts import delete_prompt
from ..workspace.targets import target_by_id
from .asking import approval
from .questions import Question
from .services import Services
from .state import State, Write, known


def build(state: State, services: Services) -> str:
    work, made = state.work, known(state.work.draft)
    if work.approved_config != state.config_fingerprint:
        raise RuntimeError("This configuration was not approved.")
    name, root = made.evaluator.name, services.settings.folder
    if not state.dry_run:
        require_secrets(services.api, made.definition.model)
    work.file = str(files.save(root / "evaluators", made.evaluator, replacing=work.built).relative_to(root))
    if state.dry_run:
        _plan(state)
        state.say(f"Saved {work.file}. This is a dry run, so the evaluator was not created.", "good")
    else:
        _write(state, services)
        state.say(f"{name} is in LangSmith as {work.evaluator_id}, and saved as {work.file}.", "good")
    work.built = made.evaluator
    return "next"


def approve_remove(state: State, _: Services) -> str:
    work = state.work
    if work.built is None:
        return "nothing_built"
    if work.live_rule:
        state.say(f"{work.built.name} was attached before this conversation. `evalsmith delete` removes it.")
        return "no"
    if state.dry_run:
        return "yes"
    going = {"rule": work.rule_id, "evaluator": work.evaluator_id, "prompt": work.new_prompt and work.built.name}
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
        evaluators.delete_evaluator(services.api, known(work.evaluator_id))
        if work.new_prompt and len(evaluators.list_evaluators(services.api, name)) == 0:
            delete_prompt(services.api, name)
    if work.status and not work.keeps_entry and (entry := rule_entry(state)):
        rules_file.forget(services.settings.folder, entry)
    state.evaluators = [built for built in state.evaluators if built.name != name]
    state.planned_writes = [write for write in state.planned_writes if write.name != name]
    work.evaluator_id = work.rule_id = work.built = None
    state.say(f"Dropped {name}.")
    return "next"


def rule_entry(state: State) -> rules_file.RuleEntry | None:
    """None for an export whose project is not known."""
    plan = known(state.work.plan)
    if not state.project:
        return None
    fields = {
        "file": known(state.work.file).removeprefix("evaluators")[1:],
        "name": plan.name,
        plan.target.kind: plan.target.name,
        "extend_retention": plan.extend_retention or None,
    }
    return rules_file.RuleEntry.model_validate(
        fields | plan.model_dump(include={"sampling_rate", "filter", "trace_filter", "weekly_limit"})
    )


def _plan(state: State) -> None:
    work, definition = state.work, known(state.work.draft).definition
    state.planned_writes = [write for write in state.planned_writes if write.name != definition.name]
    if work.hosted_fingerprint == definition.fingerprint:
        return
    if definition.prompt:
        state.planned_writes.append(
            Write(action="push", object="prompt", name=definition.name, detail=definition.model_name)
        )
    action, kind = "update" if work.evaluator_id else "create", known(work.draft).evaluator.kind
    state.planned_writes.append(Write(action=action, object="evaluator", name=definition.name, detail=kind))


def _write(state: State, services: Services) -> None:
    api, work, target = services.api, state.work, known(state.target)
    definition = known(work.draft).definition
    # The settings may point at another workspace since the conversation began.
    target_by_id(api, target.kind, target.id)
    hosted = evaluators.get_evaluator(api, work.evaluator_id) if work.evaluator_id else None
    if hosted is None:
        work.evaluator_id = evaluators.create_evaluator(api, definition, target)
    elif saved_definition(api, hosted).fingerprint in (work.hosted_fingerprint, definition.fingerprint):
        evaluators.update_evaluator(api, hosted, definition, target)
    else:
        raise BadInput(
            f"{definition.name} was edited in LangSmith meanwhile, and that edit is kept. "
            f"To overwrite it, run `evalsmith upload {work.file} --replace`."
        )
    work.hosted_fingerprint = definition.fingerprint
