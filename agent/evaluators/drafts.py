"""An evaluator from text that a model or an assistant wrote."""

import re
from pathlib import Path

from ..traces.reading.reader import Reader
from . import files
from .fields import fields_of
from .generation.fitting import with_readers
from .spec import CodeEvaluator, Evaluator, Kind

_CODE_FENCE = re.compile(r"\A\s*```\w*\n|\n```\s*\Z")


def parse_draft(text: str, name: str, reader: Reader, kind: Kind | None = None) -> Evaluator:
    """Python source or a judge's YAML; with no `kind`, whichever it looks like. Raises BadInput.

    Code may call `answer_of(run)` and its kin without defining them.
    """
    text = _CODE_FENCE.sub("", text).rstrip() + "\n"
    fields = fields_of(reader)
    path = Path("draft.yaml" if (kind or _kind_of(text)) == "judge" else "draft.py")
    evaluator, _ = files.parse(text, path, name=name, prefix="", for_dataset="reference" in fields)
    if isinstance(evaluator, CodeEvaluator):
        defined = re.findall(r"^def (\w+)_of\(", evaluator.source, re.MULTILINE)
        called = [role for role in fields if f"{role}_of(" in text]
        lacking = {role: fields[role] for role in called if role not in defined}
        if lacking:
            evaluator.source = with_readers(evaluator.source, lacking, reader)
    return evaluator


def _kind_of(text: str) -> Kind:
    has_rubric = re.search(r"""^(rubric|\s*"rubric"):""", text, re.MULTILINE)
    has_function = re.search(r"^def ", text, re.MULTILINE)
    return "judge" if has_rubric and not has_function else "code"
