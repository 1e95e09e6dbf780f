"""Where failures are about to go: an annotation queue, or a dataset."""

from ..common.display import Block, Facts, Table, Text, counted
from ..manage.examples_plan import ExamplesPlan
from ..manage.queue_plan import QueuePlan, Routing
from ..traces.abridging import abridged
from ..traces.masking import preview
from ..traces.reading.reader import Reader
from ..traces.records import Run
from ..traces.transcript import transcript_of

SHOWN_CHARACTERS = 4000
_ACTIONS = {"add": "add", "add reference": "there already: add its reference", "none": "there already"}


def queue_view(plan: QueuePlan) -> list[Block]:
    if not plan.is_needed:
        return [Text(text=routed_text(plan))]
    if not plan.wanted:
        heading = Text(text=f"Stop routing the failures of {plan.name} on the {plan.target}", tone="heading")
        return [heading, Text(text="Its rule is deleted. The queue stays, with its runs and answers.")]
    wanted = plan.wanted
    facts = {
        "queue": wanted.queue if wanted.queue_id else f"{wanted.queue} (new)",
        "a failure is": wanted.filter or "",
        "reviewers answer": f"pass or fail, under {plan.review_key}; their answers become labels",
        "trace retention": "the project keeps every trace long" if plan.target.extends_retention else "not extended",
        "starts": "with new failures" if wanted.enabled else "not yet: it was paused in LangSmith, and stays so",
    }
    if plan.adds_question and wanted.queue_id:
        facts["queue"] += f", whose rubric gains {plan.review_key}"
    if plan.unit != "run":
        facts["what is queued"] = f"the latest turn of each failing {plan.unit}, which holds its score"
    if plan.standing:
        facts["until now"] = _summary(plan.standing)
    blocks: list[Block] = [Facts(title=f"Route the failures of {plan.name} on the {plan.target}", facts=facts)]
    if plan.asks_under_same_key:
        warning = f"This queue also asks for {plan.name} itself, and LangSmith counts those answers among its scores."
        blocks.append(Text(text=warning, tone="warning"))
    return blocks


def routed_text(plan: QueuePlan) -> str:
    """How things stand once it is written."""
    if not plan.wanted:
        return f"The failures of {plan.name} are not routed to a queue."
    if not plan.wanted.enabled:
        return f"The routing of {plan.name} to the queue {plan.wanted.queue} is paused in LangSmith."
    return f"New failures of {plan.name} go to the annotation queue {plan.wanted.queue}."


def examples_view(plan: ExamplesPlan) -> list[Block]:
    rows = [
        [example.run_id, _ACTIONS[example.action], preview(example.reference, 200) if example.reference else ""]
        for example in plan.examples
    ]
    title = f"Examples for the {'new ' if plan.is_new else ''}dataset {plan.dataset}"
    blocks: list[Block] = [Table(title=title, columns=["Run", "Its inputs", "Reference"], rows=rows)]
    if plan.unit != "run":
        blocks.append(Text(text="Each example holds the conversation up to its last request."))
    if plan.repeats:
        blocks.append(Text(text=f"Left out {counted(len(plan.repeats), plan.unit)} with the same inputs as another."))
    if plan.gone:
        blocks.append(Text(text=f"LangSmith no longer has {counted(len(plan.gone), 'run')}.", tone="warning"))
    if plan.unused_references:
        runs = preview(", ".join(plan.unused_references), 400)
        text = f"These references are not used, since the run is not among these or its inputs have another: {runs}."
        blocks.append(Text(text=text, tone="warning"))
    return blocks


def saved_text(plan: ExamplesPlan) -> str:
    """How things stand once it is written."""
    if not plan.examples:
        return "There are no failures to save."
    if not plan.is_needed:
        return f"The dataset {plan.dataset} already has the inputs of these failures."
    references = sum(bool(example.reference) for example in plan.examples)
    added = f"{counted(plan.count('add'), 'example')} and {counted(references, 'reference')}"
    return f"Added {added} to the dataset {plan.dataset}."


def failure_view(run: Run, left: int) -> Facts:
    """A run for which the person is asked the right answer."""
    parts = abridged(transcript_of(Reader([run]).read(run)), SHOWN_CHARACTERS)
    return Facts(title=f"Run {run['id']} ({left} left)", facts=parts)


def _summary(routing: Routing) -> str:
    parts = [f"to {routing.queue}", routing.filter or "every run"]
    if not routing.enabled:
        parts.append("switched off")
    if routing.extends_retention:
        parts.append("extending retention")
    return "; ".join(parts)
