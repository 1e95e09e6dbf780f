"""A live evaluator, joined to what this folder knows of it: its file, its dimension and its labels."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..backtest.hosted_labels import gather
from ..backtest.label_store import LabelStore, sheet_beside
from ..common.records import Json
from ..errors import BadInput
from ..evaluators import rules_file
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..workspace.api import Api
from ..workspace.targets import Target
from .pulling import evaluator_of


@dataclass(frozen=True)
class LiveVersion:
    evaluator: Evaluator
    file: Path | None
    """The one that `rules.yaml` lists for it, whose text may differ."""
    function: str | None
    store: LabelStore
    remarks: Sequence[Remark]
    """Why some of the labels given in LangSmith may be missing."""

    @classmethod
    def of(cls, api: Api, root: Path, target: Target, hosted: Json, run_ids: Collection[str] | None = ()) -> Self:
        """With the labels given in LangSmith to these runs collected, or for None those given to any.

        Raises BadInput for one that no file can express.
        """
        evaluator = evaluator_of(api, hosted)
        entry = rules_file.entry_of(root, evaluator.name, target.name)
        file, function = None, None
        if entry:
            file, function = root / rules_file.FOLDER / entry.file, entry.function
            # Labels are kept under the dimension, which LangSmith does not hold for a judge.
            with suppress(BadInput):  # a file that is being edited may not load
                dimension = entry.load(root / rules_file.FOLDER)[0].dimension
                evaluator = evaluator.declaring(dimension) if dimension else evaluator
        store = LabelStore(root, evaluator, [sheet_beside(file, function)] if file else [])
        remarks = gather(api, target, evaluator, store, run_ids=run_ids).remarks
        return cls(evaluator, file if file and file.exists() else None, function, store, remarks)

    @property
    def false_alarms(self) -> set[str]:
        return {run_id for run_id, verdict in self.store.read().by_run.items() if verdict == "pass"}
