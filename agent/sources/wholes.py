"""Chooses whole threads or trajectories for a backtest, from any source that can complete them."""

from collections.abc import Callable, Collection, Iterable, Sequence

from ..common.display import counted
from ..errors import BadInput
from ..evaluators.remark import Remark
from ..evaluators.units import THREAD, Unit
from ..traces.records import Run
from ..traces.run import in_start_order, thread_id_in, thread_of
from ..traces.thread import NO_THREAD_ID, conversation_of, outside_any_thread, threads_of, trajectories_of
from .selection import Selection, select

RESUMED = "resumed_after_label"
LABELS_NAMED = 10

type Completing = Callable[[Unit, Sequence[Run]], list[Run]]
"""Gives the whole thread or trajectory of each root."""


def assembled(unit: Unit, roots: Iterable[Run]) -> list[Run]:
    return threads_of(roots) if unit is THREAD else trajectories_of(roots)


def in_order_of(roots: Sequence[Run], wholes: Iterable[Run]) -> list[Run]:
    by_conversation = {conversation_of(whole): whole for whole in wholes}
    return [by_conversation[each] for each in dict.fromkeys(map(conversation_of, roots)) if each in by_conversation]


def select_wholes(
    unit: Unit,
    roots: Iterable[Run],
    complete: Completing,
    limit: int,
    labelled: Collection[str],
    *,
    may_exceed: bool = False,
    cited: Collection[str] = (),
) -> Selection:
    """The latest `limit` that these roots belong to, and those with a label. Only one root of each is held."""
    latest: dict[str, Run] = {}
    with_labels: set[str] = set()
    labelled_turns: dict[str, str] = {}
    strays: list[Run] = []
    stray_count = 0
    for root in roots:
        if root.get("pending"):
            continue
        if unit is THREAD and not thread_of(root):
            stray_count += 1
            strays = [*strays, root][:limit]
            continue
        conversation = conversation_of(root)
        if root["id"] in labelled:
            labelled_turns[conversation] = root["id"]
        if root["id"] in labelled or root["id"] in cited:
            with_labels.add(conversation)
        latest[conversation] = in_start_order([latest.get(conversation, _stub(root)), _stub(root)])[-1]
    if not latest:
        return Selection([outside_any_thread(root) for root in strays])

    newest_first = in_start_order(sorted(latest.values(), key=lambda root: root["id"]))[::-1]
    wanted = newest_first[:limit] + [root for root in newest_first[limit:] if conversation_of(root) in with_labels]
    wholes = complete(unit, wanted)
    resumed = [whole for whole in wholes if conversation_of(whole) in labelled_turns and whole["id"] not in labelled]
    if may_exceed:  # a run that was cited may be any turn of its thread
        labelled = {whole["id"] for whole in wholes if conversation_of(whole) in with_labels}
    selection = select(wholes, limit, labelled, may_exceed=may_exceed)
    if resumed:
        selection.notes.append(_outdated_labels(unit, resumed, labelled_turns))
    if stray_count:
        message = f"Left out {counted(stray_count, 'run')} with no thread id, which a thread rule never scores."
        selection.notes.append(Remark(kind="no_thread_id", message=message, fix=NO_THREAD_ID))
    return selection


def _outdated_labels(unit: Unit, resumed: Sequence[Run], labelled_turns: dict[str, str]) -> Remark:
    """Such a label judged a shorter conversation, so it cannot stand for the whole."""
    moves = [f"{labelled_turns[conversation_of(whole)]} is now {whole['id']}" for whole in resumed[:LABELS_NAMED]]
    message = (
        f"The label does not count on {unit.counted(len(resumed))} that went on after the labelled turn: "
        f"{'; '.join(moves)}."
    )
    return Remark(kind=RESUMED, message=message, fix="Label each again, under the id of its latest run.")


def refuse_on_a_dataset(unit: Unit) -> None:
    if unit.group_by:
        raise BadInput(
            f"A judge with `unit: {unit.name}` cannot score a dataset: LangSmith groups runs only in a project. "
            "Name a project or an export, or use `unit: run` and map its variables to the example's fields."
        )


def _stub(root: Run) -> Run:
    """Enough to find its thread again."""
    ids = {"thread_id": thread_id_in(root)}
    return {"id": root["id"], "start_time": root.get("start_time"), "extra": {"metadata": ids}}
