"""Step 7's offer to keep failing runs as a dataset's examples."""

from ..common.display import Facts, counted
from ..manage.examples_plan import ExamplesPlan
from ..manage.plan import Write
from .asking import approval, ask
from .questions import Question
from .services import Services
from .state import State, known


def ask_dataset_name(state: State, _: Services) -> str:
    question = Question(
        key="examples_dataset",
        text="Which dataset should they go to? A new name creates one.",
        default=f"{known(state.work.report).name}-failures",
        why="Failing runs make regression tests: run your next version on them with `evalsmith experiment`.",
    )
    state.work.examples_dataset = ask(state, question, lambda answer: answer.text)
    return "next"


def approve_examples(state: State, _: Services) -> str:
    failing = _failing_ids(state)
    facts = {"dataset": known(state.work.examples_dataset), "runs": ", ".join(failing)}
    question = Question(
        key="approve_examples",
        text=f"Add the inputs of {counted(len(failing), 'run')} to that dataset?",
        details=[Facts(title="New examples", facts=facts)],
        why="A dataset keeps their text, unmasked, after the traces expire. The failing outputs are not copied.",
    )
    return "yes" if approval(state, question) else "no"


def add_examples(state: State, services: Services) -> str:
    name, failing = known(state.work.examples_dataset), set(_failing_ids(state))
    if state.dry_run:
        state.planned_writes.append(
            Write(action="add", object="examples", name=name, detail=counted(len(failing), "run"))
        )
    else:
        plan = ExamplesPlan.of(services.api, known(state.target), name, _failing_ids(state), unit=state.work.unit)
        plan.write(services.api, plan.fingerprint)
        state.say(f"The dataset {name} now has {counted(len(failing), 'failing run')}.", "good")
    return "next"


def _failing_ids(state: State) -> list[str]:
    return known(state.work.report).flagged_ids
