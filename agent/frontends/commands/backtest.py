"""The `backtest` command."""

from pathlib import Path

from ...backtest import agreement
from ...backtest.engine import Backtest
from ...backtest.judge.improve import improve
from ...backtest.labelling import round_of
from ...backtest.labels import labels_file, store_label
from ...backtest.results import Report
from ...common.display import Text, diff
from ...common.files import write_whole
from ...common.records import Json
from ...errors import BadInput, EvaluatorFault
from ...evaluators.files import save_draft
from ...evaluators.spec import Judge
from ...steps.questions import LABEL_QUESTION, chosen
from ...views.backtest import masked_remarks, report_view, revealed_view, unlabelled_view
from ...views.page import report_page
from ..terminal.screen import Screen


def backtest(screen: Screen, test: Backtest, *, html: Path | None, label: bool, revise: bool, yes: bool) -> int:
    if label:
        screen.require_terminal("Give --labels CSV instead.")
    if revise and not (isinstance(test.evaluator, Judge) and test.settings.has_model):
        raise BadInput("--improve revises a judge's rubric, so it needs a judge and OPENAI_API_KEY.")
    report = run_with_consent(screen, test, yes=yes)
    if label and not report.problems:
        _label_round(screen, test, report)
    screen.show(*report_view(report))
    if report.count("pass", "fail") and not (report.agreement or report.problems):
        screen.say("To check it against your own verdicts, add --label: it takes two minutes.", "quiet")
    if revise and not report.problems:
        _revise(screen, test)
    if html:
        write_whole(html, report_page(report))
        screen.say(f"Wrote {html}.")
    screen.report(document_of(report))
    return EvaluatorFault.exit_code if report.problems else 0


def run_with_consent(screen: Screen, test: Backtest, *, yes: bool) -> Report:
    if (quote := test.quote()).text:
        screen.show(Text(text=quote.text))
    if quote.needs_consent and not screen.confirm("Run the judge?", yes=yes):
        raise KeyboardInterrupt
    with screen.working():
        return test.run()


def document_of(report: Report) -> Json:
    """Without the comment on each run, which can quote the trace."""
    safe = {"problems": masked_remarks(report.problems), "warnings": masked_remarks(report.warnings)}
    left_out: Json = {"results": {"__all__": {"comment", "key"}}} | ({} if report.agreement else {"agreement": True})
    return report.model_copy(update=safe).model_dump(mode="json", exclude=left_out)


def _label_round(screen: Screen, test: Backtest, report: Report) -> None:
    root, name, labels = test.settings.folder, test.evaluator.name, test.labels.by_run
    drawn = round_of(test.evaluator, report, test.selection.runs, labels)
    screen.say(f"Each label is saved at once, in {labels_file(root, name).relative_to(root)}.\n", "quiet")
    for done, run in enumerate(drawn):
        screen.show(unlabelled_view(run, len(drawn) - done))
        screen.pose(LABEL_QUESTION)
        while not (said := chosen(screen.read(LABEL_QUESTION), LABEL_QUESTION.options)):
            screen.pose(LABEL_QUESTION)
        if said == "done":
            break
        if said != "skip":
            store_label(root, name, run.run_id, said)
            labels[run.run_id] = said
            screen.show(revealed_view(report, run.run_id, said))
    report.agreement = agreement.measure(report.results, labels, test.selection.population)


def _revise(screen: Screen, test: Backtest) -> None:
    judge = test.evaluator
    assert isinstance(judge, Judge)
    with screen.working():
        improvement = improve(test.settings, judge, list(test.selection.runs), test.labels.by_run)
    screen.show(Text(text=improvement.text))
    if improvement.judge:
        screen.show(diff(judge.rubric, improvement.judge.rubric, "Revised rubric"))
        screen.say(
            f"Saved as {save_draft(test.settings.folder, improvement.judge)}. To use it, upload it with --replace."
        )
