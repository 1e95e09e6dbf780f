"""Candidates, and the configuration that is approved."""

from collections.abc import Sequence

from ..common.display import Block, Code, Facts, Table, Text, diff
from ..evaluators.candidates import Candidate, recommended
from ..workspace.definitions import Definition


def candidates_view(candidates: Sequence[Candidate]) -> list[Block]:
    rows = [
        [
            str(number),
            f"{each.name} (recommended)" if each is recommended(candidates) else each.name,
            each.kind,
            each.dimension,
            would_flag(each),
        ]
        for number, each in enumerate(candidates, start=1)
    ]
    table = Table(title="Candidates", columns=["#", "Name", "Kind", "Measures", "Would flag"], rows=rows)
    details = [
        Facts(title=f"{number}. {each.name}", facts=about(each)) for number, each in enumerate(candidates, start=1)
    ]
    return [*details, table]


def about(candidate: Candidate) -> dict[str, str]:
    facts = {"scores": _scored(candidate)} if candidate.child or candidate.unit != "run" else {}
    facts |= {
        "score": _score(candidate),
        "reads": ", ".join(f"{field.path} ({field.use})" for field in candidate.fields),
        "why": candidate.why,
    }
    if candidate.evidence is not None and (candidate.failing or not candidate.categories):
        facts["cites"] = ", ".join(candidate.evidence) or "no run: none that was read shows this failure"
    return facts | {"misses": candidate.misses} if candidate.misses else facts


def _scored(candidate: Candidate) -> str:
    return f"{candidate.child.label}, in each trace" if candidate.child else f"each whole {candidate.unit}"


def _score(candidate: Candidate) -> str:
    if candidate.categories:
        failing = f"; failing: {', '.join(candidate.failing)}" if candidate.failing else ""
        return f"one of {', '.join(candidate.categories)}{failing}"
    ends = ("pass", "fail") if candidate.score == "bool" else ("good", "bad")
    direction = "" if candidate.score == "bool" else f", {candidate.better} is better"
    return f"{candidate.score}{direction}; {ends[0]}: {candidate.passes}; {ends[1]}: {candidate.fails}"


def would_flag(candidate: Candidate) -> str:
    return "{} of {} runs".format(*candidate.would_flag) if candidate.would_flag else "not yet known"


def definition_view(definition: Definition) -> list[Block]:
    return [Code(title=f"{definition.name} ({definition.kind})", language=definition.language, text=definition.text)]


def change_view(old: Definition, new: Definition, title: str = "What changed") -> Block:
    return (
        diff(old.text, new.text, title) if old.text != new.text else Text(text="The text is unchanged.", tone="quiet")
    )
