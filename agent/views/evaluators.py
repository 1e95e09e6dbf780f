"""Candidates, and the configuration that is approved."""

from collections.abc import Sequence

from ..common.display import Block, Code, Facts, Table, Text, diff
from ..evaluators.candidates import Candidate, recommended
from ..evaluators.scales import SCALES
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
    scale = SCALES[candidate.score]
    facts = {
        "score": f"{candidate.score}; {scale.good_end}: {candidate.passes}; {scale.bad_end}: {candidate.fails}",
        "reads": ", ".join(f"{field.path} ({field.use})" for field in candidate.fields),
        "why": candidate.why,
    }
    if candidate.evidence is not None:
        facts["cites"] = ", ".join(candidate.evidence) or "no run: none that was read shows this failure"
    return facts | {"misses": candidate.misses} if candidate.misses else facts


def would_flag(candidate: Candidate) -> str:
    return "{} of {} runs".format(*candidate.would_flag) if candidate.would_flag else "not yet known"


def definition_view(definition: Definition) -> list[Block]:
    return [Code(title=f"{definition.name} ({definition.kind})", language=definition.language, text=definition.text)]


def change_view(old: Definition, new: Definition, title: str = "What changed") -> Block:
    return (
        diff(old.text, new.text, title) if old.text != new.text else Text(text="The text is unchanged.", tone="quiet")
    )
