"""Steps 1 and 2: choose a project, and see what its traces hold."""

from ..common.display import Table, counted
from ..errors import BadInput
from ..evaluators.catalogue.scanning import findings_of
from ..evaluators.units import TRAJECTORY
from ..traces.masking import masked
from ..views.inspection import findings_view, groups_table, inspection_view
from ..workspace.features import supports
from ..workspace.rules import is_automation, is_on, list_rules
from ..workspace.targets import recent_names
from .asking import ask
from .interview import recall_application
from .questions import DATASET_PREFIX, Answer, Option, Question
from .remembering import recall
from .services import Services
from .state import State, known
from .words import explicit, one_of

SUGGESTED_PROJECTS, SUGGESTED_DATASETS = 6, 3


def suggest_projects(state: State, services: Services) -> str:
    state.dry_run = state.dry_run or bool(state.traces)
    if state.project or state.traces:
        return "given"
    default = services.settings.project
    projects = dict.fromkeys(filter(None, [default, *recent_names(services.api, "project", SUGGESTED_PROJECTS)]))
    datasets = recent_names(services.api, "dataset", SUGGESTED_DATASETS) if state.by != "script" else []
    state.suggestions = [
        *(Option(value=name, label="from your settings" if name == default else "") for name in projects),
        *(Option(value=DATASET_PREFIX + name) for name in datasets),
    ]
    if projects and state.by != "script":
        services.read_ahead(state.suggestions[0].value)
    return "ask"


def ask_project(state: State, _: Services) -> str:
    question = Question(
        key="project",
        text=f"Which project should I look at? For a dataset, answer {DATASET_PREFIX}NAME.",
        options=state.suggestions,
        default=state.suggestions[0].value if state.suggestions else None,
        why="An evaluator can read only fields that your traces really have, so I start by reading them.",
    )
    numbered = {str(number): option.value for number, option in enumerate(state.suggestions, start=1)}

    def understand(answer: Answer) -> str:
        # A project may be named with a number.
        is_name = answer.by == "script" or answer.text in numbered.values()
        return answer.text if is_name else numbered.get(answer.text, answer.text)

    state.project = ask(state, question, understand)
    return "next"


def inspect_traces(state: State, services: Services) -> str:
    try:
        traces = services.traces(state)
    except BadInput as error:
        if state.traces or not services.settings.api_key:
            raise
        return state.back(str(error))
    state.target, state.inspected_at, state.inspection = traces.source.target, traces.at, traces.inspection
    has_evaluators = False
    if not state.traces:
        rules = list_rules(services.api, traces.source.target)
        has_evaluators = not all(map(is_automation, rules))
        state.measured = [r["display_name"] for r in rules if is_on(r) and not is_automation(r)]
        has_steps = any(run.get("children") for run in traces.runs)
        state.has_trajectories = not has_steps or supports(services.api, TRAJECTORY) is not False
    recall(state, services.settings.folder)
    if has_evaluators and not state.is_dataset and state.by != "script" and "concern" not in state.given:
        return "visit"
    return towards_a_new_evaluator(state, services)


def towards_a_new_evaluator(state: State, services: Services) -> str:
    traces = services.traces(state)
    if not traces.source.has_real_outputs:
        return "no_experiment"
    return "mixed" if len(traces.inspection.groups) > 1 and not state.is_dataset else "next"


def ask_group(state: State, _: Services) -> str:
    inspection = known(state.inspection)
    choices = [Option(value=group.label) for group in inspection.groups]
    question = Question(
        key="group",
        text="Which of these is the evaluator for?",
        details=[groups_table(inspection)],
        options=choices,
        default="1",
        why="Each kind of run has its own fields. The rule's filter keeps the evaluator to the one that you choose.",
    )
    label = ask(state, question, lambda answer: one_of(answer.text, choices))
    state.group = next(group for group in inspection.groups if group.label == label)
    return "next"


def ask_agent(state: State, _: Services) -> str:
    question = Question(
        key="agent",
        text="This dataset has no experiment yet. Name your agent as MODULE:OBJECT, and I will run it on one example.",
        default="no",
        person_only=True,
        why="The evaluator must read what your agent really returns. Without that, the references stand in for it.",
    )
    state.agent = ask(state, question, lambda answer: None if explicit(answer.text) is False else answer.text)
    return "run" if state.agent else "skip"


def try_agent(state: State, services: Services) -> str:
    from ..experiments.agents import Agent
    from ..experiments.trial import first_trial
    from ..views.experiments import trial_view

    runs = services.traces(state).runs
    examples = [{"id": run["id"], "inputs": run["inputs"], "outputs": run["reference_outputs"]} for run in runs]
    try:
        agent = Agent(known(state.agent), services.settings.folder, [run["reference_outputs"] for run in runs])
        trial = first_trial(agent, examples, services.settings)
    except BadInput as error:
        return state.back(str(error))
    state.agent_outputs = {trial.example["id"]: masked(trial.outputs)}
    state.shown += trial_view(trial)
    return "next"


def read_roles(state: State, services: Services) -> str:
    inspection = known(state.inspection)
    group = state.group = state.group or inspection.groups[0]
    reader = services.reader(state)
    others = 0 if state.is_dataset else len(reader.runs) - group.count
    if others <= 0 or state.answer_field:
        group.layout = reader.layout
    if state.answer_field:
        scanned_before, group.findings = group.findings, findings_of(reader)
        if group.findings != scanned_before:
            state.shown.append(findings_view(group.findings, group.count))
        return "next"
    state.shown += inspection_view(known(state.target).name, inspection, group)
    if not services.source(state).has_real_outputs:
        state.say("No real output was seen, so each example's reference stands in for it.", "warning")
    if others > 0:
        state.say(f"No filter can tell these from {counted(others, 'other run')}, so the evaluator covers those too.")
    recall_application(state)
    return "ambiguous" if group.layout.answer and group.layout.answer.alternatives else "next"


def ask_answer_field(state: State, _: Services) -> str:
    group = known(state.group)
    answer = known(group.layout.answer)
    paths = [answer.path, *answer.alternatives]
    examples = {field.path: field.example for field in group.fields}
    choices = [Option(value=path) for path in paths]
    question = Question(
        key="answer_field",
        text="Which field holds the answer that your users see?",
        details=[Table(columns=["Field", "Example"], rows=[[path, examples.get(path, "")] for path in paths])],
        options=choices,
        default="1",
        why="An evaluator that reads the wrong field gives confident, meaningless scores.",
    )
    state.answer_field = ask(state, question, lambda reply: one_of(reply.text, choices))
    return "next"
