"""What counts as evidence, and what the report then says of it."""

from pathlib import Path

import pytest
from support import NOT_EMPTY, export, shop_runs, write

RUNS = shop_runs(50)
SCORE = "bool(answer.strip())"
DECLARED = "# dimension: empty answers\n"


@pytest.fixture
def backtest(cli):
    def run(score, *options, head=""):
        file = write("mine.py", head + NOT_EMPTY.replace(SCORE, score))
        return cli("backtest", file, "--traces", export(RUNS), "--json", *options)

    return run


def sheet(runs):
    rows = [f"{run['id']},{'pass' if run['outputs']['answer'] else 'fail'}" for run in runs]
    return write("labels.csv", "\n".join(["run_id,label", *rows]))


def test_the_table_the_rate_and_the_verdict_agree_on_failures_passed_over(backtest):
    score = "True if answer else (False if '5' in run['inputs']['question'] else None)"
    ran = backtest(score, "--labels", sheet(RUNS))
    assert ran.json["agreement"].items() >= {"caught": 5, "missed": 5, "passed_over": 5}.items()
    assert "5 missed" in ran.text and "caught 5 of 10" in ran.text and "True failure rate: 20%" in ran.text


def test_a_check_that_scores_only_failures_does_not_make_the_rate_100_percent(backtest):
    ran = backtest("None if answer else False", "--labels", sheet(RUNS))
    assert "True failure rate: 20%" in ran.text and "40 not counted" in ran.text
    ran = backtest("None if answer else False", "--labels", sheet(RUNS[::5]))
    assert "True failure rate" not in ran.text and "leaves out the 80.0% of runs" in ran.text


def test_a_defect_that_it_passes_counts_in_a_run_that_it_flagged(backtest):
    ran = backtest("not answer.strip()", head=DECLARED)
    assert (ran.code, ran.json["planted"]) == (1, [{"change": "blank answer", "tried": 10, "flipped": 0}])


def test_to_flag_a_run_again_is_no_evidence(backtest):
    ran = backtest("'Parcel 7 ' in answer or 'Card' in answer", head=DECLARED)
    assert ran.json["planted"] == [{"change": "blank answer", "tried": 2, "flipped": 2}]


@pytest.mark.parametrize(("blanks", "verdict"), [(["", "", ""], "untested"), (["", " ", "  "], "passed")])
def test_cases_with_the_same_run_count_once(backtest, blanks, verdict):
    cases = [f"- {{expect: fail, why: Try {n}, outputs: {{answer: '{blank}'}}}}" for n, blank in enumerate(blanks)]
    cases += [f"- {{expect: pass, outputs: {{answer: Hello {n}}}}}" for n in range(3)]
    write("mine.cases.yaml", "\n".join(cases))
    assert backtest(SCORE).json["verdict"] == verdict


def test_a_sheet_that_matches_no_run_is_refused(backtest):
    ran = backtest(SCORE, "--labels", sheet(shop_runs(5)))
    assert ran.code == 2 and "No label in labels.csv" in ran.text


def test_a_sheet_in_utf_16_is_refused_with_the_cause(backtest):
    Path("wide.csv").write_text(Path(sheet(RUNS)).read_text(), encoding="utf-16")
    ran = backtest(SCORE, "--labels", "wide.csv")
    assert ran.code == 2 and "UTF-16" in ran.text


@pytest.mark.parametrize("upper_in", ["sheet", "export", "both"])
def test_a_uuid_matches_in_either_letter_case(cli, upper_in):
    upper = [run | {"id": run["id"].upper()} for run in RUNS]
    traces, labels = export(RUNS if upper_in == "sheet" else upper), sheet(RUNS if upper_in == "export" else upper)
    ran = cli("backtest", write("mine.py", NOT_EMPTY), "--traces", traces, "--labels", labels, "--json")
    assert (ran.json["agreement"]["caught"], ran.json["agreement"]["correct_passes"]) == (10, 40)
