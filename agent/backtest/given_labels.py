"""The labels that a backtest is given: a sheet, or a Python program's dict."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

from ..common.arguments import require_type
from ..errors import BadInput
from ..traces.masking import preview
from ..traces.run import canonical_id
from .labels import VERDICT_BY_WORD, Label, Labels, read_given_labels

type GivenLabels = str | Path | Mapping[Any, str | bool]
"""A dict's keys are run ids, as text or UUIDs."""


def labels_from(given: GivenLabels | None, folder: Path) -> Labels | None:
    if isinstance(given, Mapping):
        return _from_mapping(given)
    return read_given_labels(folder / given) if given else None


def require_a_known_run(labels: Labels, given: GivenLabels | None, run_ids: Iterable[str]) -> None:
    if not labels.given or any(run_id in labels.given for run_id in run_ids):
        return
    where, ids = ("labels", "its keys") if isinstance(given, Mapping) else (given, "its run_id column")
    example = preview(next(iter(labels.given)), 60)
    raise BadInput(
        f"No label in {where} is of one of these runs; its first run id is {example!r}. "
        f"Check {ids}, and name the project or export that the labels are from."
    )


def _from_mapping(given: Mapping[Any, str | bool]) -> Labels:
    if not given:
        raise BadInput('labels is empty. Map each run\'s id to "pass" or "fail", or leave it out.')
    labels: dict[str, Label] = {}
    contradictory = set()
    for key, said in given.items():
        require_type("Each key of labels", key, str | UUID | int)
        run_id, verdict = canonical_id(key), VERDICT_BY_WORD.get(str(said).strip().lower())
        if verdict is None:
            raise BadInput(
                f'The label of run {preview(run_id, 60)} must be "pass", "fail", True or False, '
                f"not {preview(repr(said), 60)}."
            )
        if labels.setdefault(run_id, Label(verdict)).verdict != verdict:  # once as text, and once as a UUID
            contradictory.add(run_id)
    return Labels({key: label for key, label in labels.items() if key not in contradictory}, sorted(contradictory))
