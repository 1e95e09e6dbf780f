"""Whether the live version of an evaluator still agrees with its cases and labels.

A report runs unattended, so it never pays for a judge: only verdicts that a backtest has cached are used.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..backtest.allowance import Allowance
from ..backtest.judge.runner import JudgeRunner
from ..backtest.label_store import LabelStore, sheet_beside
from ..backtest.results import Result, graded
from ..backtest.sandbox import score_runs
from ..errors import BadInput
from ..evaluators.cases import cases_beside
from ..evaluators.grading import Grading
from ..evaluators.rules_file import FOLDER, entry_of
from ..evaluators.spec import CodeEvaluator
from ..settings import Settings
from ..sources import source_of
from ..sources.labelled import runs_named
from ..traces.masking import preview
from ..traces.records import Run
from ..workspace.definitions import JudgeDefinition
from ..workspace.feedback import ProjectFeedback
from .live import LiveRule
from .records import Cause

type _Subject = Literal["cases", "labels"]


@dataclass
class Recheck:
    settings: Settings
    feedback: ProjectFeedback
    live: LiveRule
    grading: Grading

    def causes(self) -> list[Cause]:
        try:
            return self._from_its_files()
        except BadInput as error:  # a broken file must not cost the alarm
            message = str(error).replace(f"{self.settings.folder}{os.sep}", "")
            return not_checked(preview(message, 300).removesuffix("."))

    def _from_its_files(self) -> list[Cause]:
        root, project = self.settings.folder, self.feedback.project
        entry = entry_of(root, self.live.name, project.name) or entry_of(root, self.live.definition.name, project.name)
        if not entry:
            return not_checked("evaluators/rules.yaml lists no file for it")
        file = root / FOLDER / entry.file
        evaluator, _ = entry.model_copy(update={"file": file.name}).load(file.parent)
        cases = cases_beside(file, entry.function)
        labels = LabelStore(root, evaluator, [sheet_beside(file, entry.function)]).read().given
        labelled = runs_named(source_of(self.feedback.api, project), evaluator, labels)
        case_runs = [case.as_run(f"case-{number}") for number, case in enumerate(cases, start=1)]
        expected = {run["id"]: case.expect for run, case in zip(case_runs, cases, strict=True)}
        return [
            self._cause("cases", case_runs, expected),
            self._cause("labels", labelled, {run_id: label.verdict for run_id, label in labels.items()}),
        ]

    def _cause(self, subject: _Subject, runs: Sequence[Run], expected: dict[str, str]) -> Cause:
        if not expected:
            return Cause(subject=subject, finding="unknown", text=f"It has no {subject} to check.")
        results = self._results(runs)
        gaps = []
        if gone := len(expected) - len(runs):
            gaps.append(f"{gone} whose traces are not in the project")
        if unpaid := len(runs) - len(results):
            gaps.append(
                f"{unpaid} with no cached verdict, since a report pays for no judge (`evalsmith backtest` does)"
            )
        unchecked = f"Not checked: {' and '.join(gaps)}." if gaps else ""
        if not results:
            return Cause(subject=subject, finding="unknown", text=f"It has {len(expected)} {subject}. {unchecked}")
        wrong = [result for result in results if _is_wrong(result, expected[result.run_id])]
        text = f"The live version agrees with {len(results) - len(wrong)} of {len(results)} {subject}"
        if self.live.definition.has_prompt:
            text += f", by verdicts cached from {self.settings.model}"
        if wrong:
            text += f"; it gets {', '.join(preview(result.run_id, 40) for result in wrong[:3])} wrong"
            text += ", among others" if len(wrong) > 3 else ""
        return Cause(subject=subject, finding="suspect" if wrong else "clear", text=f"{text}. {unchecked}".strip())

    def _results(self, runs: Sequence[Run]) -> list[Result]:
        definition = self.live.definition
        grading = self.grading if self.grading.pass_at is not None else self.grading.as_verdicts()
        if not runs:
            return []
        if isinstance(definition, JudgeDefinition):
            if not definition.prompt.messages or len(definition.score_keys) != 1:
                raise BadInput("only a judge with a readable prompt and one score can be run here")
            runner = JudgeRunner(self.settings, definition.prompt, grading, Allowance(limit=0))
            return graded(grading, runner.score([run for run in runs if not runner.uncached_calls([run])]))
        code = CodeEvaluator(name="live", source=definition.code, language=definition.language)
        code = code.with_grading(pass_at=grading.pass_at, better=grading.better, failing=grading.failing or None)
        return graded(grading, score_runs(code, runs))


def not_checked(reason: str) -> list[Cause]:
    return [Cause(subject="cases", finding="unknown", text=f"Its cases and labels were not checked: {reason}.")]


def _is_wrong(result: Result, expected: str) -> bool:
    """To pass over a good run raises no alarm, so a backtest allows it too."""
    return not result.meets(expected) and (result.outcome, expected) != ("not_applicable", "pass")
