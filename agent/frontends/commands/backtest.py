"""The `backtest` command."""

from pathlib import Path

from ...backtest.engine import Backtest
from ...backtest.labelling import round_of
from ...backtest.results import Report, Result
from ...common.display import Text, diff
from ...common.files import write_whole
from ...common.records import Json
from ...errors import BadInput, EvaluatorFault
from ...evaluators.files import save_draft
from ...traces.masking import mask
from ...views.backtest import masked_remarks, report_view, revealed_view, shared_view, unlabelled_view
from ..terminal.screen import Screen
from .consent import improve_with_consent, run_with_consent


def backtest(
    screen: Screen, test: Backtest, *, html: Path | None, label: bool, revise: bool, yes: bool, share: bool = False
) -> int:
    if label:
        screen.require_terminal("Give --labels CSV instead.")
    if revise and not (test.evaluator.calls_model and test.settings.has_model):
        raise BadInput("--improve revises a judge's rubric, so it needs a judge and OPENAI_API_KEY.")
    report = run_with_consent(screen, test, yes=yes)
    if label and report.verdict != "broken":
        _label_round(screen, test, report)
    screen.show(*report_view(report))
    if report.count("pass", "fail") and not (report.agreement or report.problems):
        screen.say("To check it against your own verdicts, add --label: it takes two minutes.", "quiet")
    if share:
        screen.show(shared_view(test.label_store.share(test.labels.given), len(test.labels.given)))
    if revise and report.verdict != "broken":
        _revise(screen, test, yes=yes)
    if html:
        from ...views.backtest_page import backtest_page

        write_whole(html, test.settings.without_keys(backtest_page(test, report)))
        screen.say(f"Wrote {html}.")
    if screen.as_json:
        screen.report(document_of(report))
    return 0 if report.is_fit else EvaluatorFault.exit_code


def document_of(report: Report) -> Json:
    """Without the comment on each run, which can quote the trace. Its `results` are made as they are written."""
    safe = {
        "reason": mask(report.reason),
        "problems": masked_remarks(report.problems),
        "warnings": masked_remarks(report.warnings),
    }
    document = report.model_copy(update=safe).model_dump(mode="json", exclude={"results": {"__all__"}})
    if not report.agreement:
        del document["agreement"]
    return document | {"results": map(_row, report.results)}


def _row(result: Result) -> Json:
    value = result.value and mask(result.value)
    return {"run_id": result.run_id, "outcome": result.outcome, "score": result.score, "value": value}


def _label_round(screen: Screen, test: Backtest, report: Report) -> None:
    from ...steps.intents import parse_label
    from ...steps.questions import LABEL_QUESTION

    store, labels = test.label_store, test.labels.given
    drawn = round_of(test, report)
    screen.say(f"Each label is saved at once, in {store.homes[0].relative_to(store.root)}.\n", "quiet")
    for done, run in enumerate(drawn):
        screen.show(unlabelled_view(run, len(drawn) - done, report.unit))
        said = screen.ask(LABEL_QUESTION, parse_label)
        if said == "done":
            break
        if said != "skip":
            new = run.labelled(said, labels)
            store.keep(new)
            labels |= {run_id: label.replacing(labels.get(run_id)) for run_id, label in new.items()}
            screen.show(revealed_view(report, run.run_id, said))
    test.weigh_labels(report)


def _revise(screen: Screen, test: Backtest, *, yes: bool) -> None:
    improvement = improve_with_consent(screen, test, yes=yes)
    screen.show(Text(text=improvement.text))
    if improvement.revised:
        screen.show(diff(test.evaluator.file_text, improvement.revised.file_text, "Revised rubric"))
        path = save_draft(test.settings.folder, improvement.revised)
        screen.say(f"Saved as {path}. To use it, upload it with --replace.")
