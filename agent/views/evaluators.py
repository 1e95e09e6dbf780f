"""Candidates, and the configuration that is approved."""

from collections.abc import Sequence

from ..common.display import Block, Code, Facts, Table, Text, diff
from ..evaluators.candidates import Candidate
from ..workspace.definitions import Definition


def candidates_view(candidates: Sequence[Candidate]) -> list[Block]:
    rows = [
        [str(number), each.name + " (recommended)" * (number == 1), each.kind, each.dimension, would_flag(each)]
        for number, each in enumerate(candidates, start=1)
    ]
    table = Table(title="Candidates", columns=["#", "Name", "Kind", "Measures", "Would flag"], rows=rows)
    details = [
        Facts(title=f"{number}. {each.name}", facts=about(each)) for number, each in enumerate(candidates, start=1)
    ]
    return [*details, table]


def about(candidate: Candidate) -> dict[str, str]:
    good, bad = ("pass", "fail") if candidate.score == "bool" else ("high", "low")
    return {
        "score": f"{candidate.score}; {good}: {candidate.passes}; {bad}: {candidate.fails}",
        "reads": ", ".join(f"{field.path} ({field.use})" for field in candidate.fields),
        "why": candidate.why,
    }


def would_flag(candidate: Candidate) -> str:
    return "{} of {} runs".format(*candidate.would_flag) if candidate.would_flag else "not yet known"


def definition_view(definition: Definition) -> list[Block]:
    kind, language = ("judge", "markdown") if definition.prompt else ("code", definition.language)
    return [Code(title=f"{definition.name} ({kind})", language=language, text=definition.text)]


def change_view(old: Definition, new: Definition, title: str = "What changed") -> Block:
    return (
        diff(old.text, new.text, title) if old.text != new.text else Text(text="The text is unchanged.", tone="quiet")
    )
