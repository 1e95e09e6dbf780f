"""A folder of evaluators beside the workspace: what it does not list, and what `pull` does to it."""

from collections.abc import Sequence

from ..common.display import Block, Table, Text, diff
from ..common.files import read_text
from ..manage.pull_plan import PullPlan
from ..manage.unlisted import Unlisted
from ..traces.masking import mask


def unlisted_view(unlisted: Sequence[Unlisted], *, prunes: bool) -> list[Block]:
    blocks: list[Block] = []
    for each in unlisted:
        state = "live" if each.enabled else "paused"
        said = [f"{each.name} is {state} on the {each.target}, but rules.yaml does not list it."]
        if each.renamed_to:
            said.append(f"{each.renamed_to} is the same evaluator renamed: until this one is deleted, there are two.")
        if each.kept_because:
            said.append(f"It is left alone, since {each.kept_because}.")
            if each.renamed_to:
                said.append(f"`evalsmith delete {each.id}` removes it.")
        elif each.doubt:
            said.append(f"--prune asks about it, and leaves it if given --yes, since {each.doubt}.")
            said.append(f"`evalsmith pull` lists it, and `evalsmith delete {each.id}` removes it.")
        elif not prunes:
            said.append("List it again, or remove it with --prune.")
        is_aside = each.kept_because and not each.renamed_to
        blocks.append(Text(text=" ".join(said), tone="quiet" if is_aside else "warning"))
    return blocks


def pruning_view(unlisted: Sequence[Unlisted]) -> list[Block]:
    rows = [[each.name, str(each.target), each.id] for each in unlisted]
    kept = (
        "Any routing of their failures goes too. "
        "Past scores, prompts and queues stay, as does an evaluator that another rule uses."
    )
    return [
        Table(title="To delete", columns=["Evaluator", "From", "Id"], rows=rows),
        Text(text=kept, tone="quiet"),
        *(Text(text=f"Take care with {each.name}: {each.doubt}.", tone="warning") for each in unlisted if each.doubt),
    ]


def overwriting_view(plan: PullPlan) -> list[Block]:
    outputs = plan.outputs
    return [
        diff(read_text(path, errors="replace"), outputs[path], f"{path.name}: from yours to LangSmith's")
        for path in plan.overwritten
    ]


def left_out_view(plan: PullPlan) -> list[Block]:
    blocks: list[Block] = [Text(text=note, tone="quiet") for note in plan.notes]
    for each in plan.unexpressed:
        where = f" on the {each.target}" if each.target else ""
        blocks.append(Text(text=f"{each.name}{where} cannot be expressed: {mask(each.why)}.", tone="warning"))
    return blocks
