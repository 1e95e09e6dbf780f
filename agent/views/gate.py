"""Whether an experiment passed its gate, why, and on which examples it fell short."""

from ..common.display import Block, Table, Text, counted
from ..experiments.checks import FLAKY_SHARE, GateCheck
from ..experiments.gate import GateResult
from ..experiments.paired import PairedChange

EXAMPLES_SHOWN = 20


def gate_view(gate: GateResult) -> list[Block]:
    blocks: list[Block] = []
    for check in gate.checks:
        blocks += _minimum_view(check) if check.kind == "minimum" else _baseline_view(check, gate)
    for key, why in gate.not_compared.items():
        blocks.append(Text(text=f"{key} was not compared with the baseline: {why}.", tone="warning"))
    if gate.edited_examples:
        edited = counted(gate.edited_examples, "example")
        blocks.append(Text(text=f"Edited since the baseline ran, and so not compared: {edited}."))
    if gate.baseline:
        blocks.append(Text(text=_rule(gate), tone="quiet"))
    return [*blocks, *_verdict(gate)]


def _minimum_view(check: GateCheck) -> list[Block]:
    if check.mean is None:
        return []
    limit = "at least" if check.better == "higher" else "at most"
    text = f"{check.key}: the mean of {counted(check.examples, 'example')} is {check.mean:.4g}"
    text += f", and must be {limit} {check.bar:g}.{_faults(check)}"
    if check.unscored:
        text += f" It does not apply to the other {check.unscored:,}."
    if not check.reasons:
        return [Text(text=text, tone="good")]
    return [Text(text=text, tone="problem"), *_examples(check, f"Examples that fall short on {check.key}")]


def _baseline_view(check: GateCheck, gate: GateResult) -> list[Block]:
    examples = _examples(check, f"Examples that got worse on {check.key}")
    if check.change is None:
        return examples
    direction = " (lower is better)" if check.better == "lower" else ""
    text = (
        f"{check.key}{direction}: {check.bar:.3g} in {gate.baseline} and {check.mean:.3g} now, on the same "
        f"{counted(check.examples, 'example')}. {len(check.worse) - check.unscored} got worse and "
        f"{check.improved} got better. {_change(check.change, check)}{_faults(check)}"
    )
    if check.unscored:
        text += f" Another {check.unscored:,} lost their score."
    if check.reasons:
        return [Text(text=text, tone="problem"), *examples]
    if not gate.strict:
        smallest = min(size for size in (check.change.smallest_seen, check.large_drop) if size)
        text += f" With these examples, worsening by less than about {smallest:.2g} would pass."
    return [Text(text=text, tone="warning" if check.change.mean < 0 else "good"), *examples]


def _change(change: PairedChange, check: GateCheck) -> str:
    """In the score's own direction."""
    mean, low, high = change.mean, change.low, change.high
    if check.better == "lower":
        mean, low, high = 0 - mean, 0 - high, 0 - low
    return f"The change is {mean:+.3g} ({100 * change.confidence:.3g}% interval: {low:+.3g} to {high:+.3g})."


def _faults(check: GateCheck) -> str:
    if not check.faults or check.fault_score is None:
        return ""
    return f" {check.faults} crashed or could not be scored, and counted as {check.fault_score:g}."


def _examples(check: GateCheck, title: str) -> list[Block]:
    if not check.worse:
        return []
    columns = ["Example", "Inputs", "Before", "Now", "Why"]
    rows = [[each.id, each.inputs, each.before or "", each.now, each.comment] for each in check.worse[:EXAMPLES_SHOWN]]
    if check.kind == "minimum":
        for cells in (columns, *rows):
            del cells[2]
    if len(check.worse) > EXAMPLES_SHOWN:
        title += f": the worst {EXAMPLES_SHOWN} of {len(check.worse):,}"
    return [Table(title=title, columns=columns, rows=rows)]


def _rule(gate: GateResult) -> str:
    if gate.strict:
        return "The comparison is strict: it fails if any example got worse."
    return (
        "A comparison fails if its whole interval is on the worse side of zero, if the mean lost a quarter of its "
        "scale or half of what it had to lose, if crashes and evaluator errors grew "
        f"by over {FLAKY_SHARE:.0%} of the examples, or if many examples lost their score. "
        "A strict gate would fail on one worse example."
    )


def _verdict(gate: GateResult) -> list[Block]:
    lines = [f"The gate failed on {check.key}. {' '.join(check.reasons)}" for check in gate.checks if check.reasons]
    for key, count in gate.missing.items():
        lines.append(
            f"The gate could not check {key}: {counted(count, 'score')} never came from LangSmith. That says nothing "
            "of your agent. Allow a longer wait, or look at the rule's logs in LangSmith."
        )
    if not lines:
        if fell := [check.key for check in gate.checks if check.change and check.change.mean < 0]:
            doubt = f"{' and '.join(fell)} got worse, by no more than chance could explain on these examples"
            return [Text(text=f"The gate passed, though {doubt}.", tone="warning")]
        return [Text(text="The gate passed.", tone="good")]
    return [Text(text=line, tone="problem") for line in lines]
