import json
from pathlib import Path

import pytest
from support import CARD, NOT_EMPTY, ON_TOPIC, export, shop_runs, verdict_on, write

from evalsmith.backtest.judge.improve import is_held_out

RUNS = shop_runs(20)
TRUTH = [(run["id"], "fail" if number in (0, 1, 2, 5, 10) else "pass") for number, run in enumerate(RUNS)]
COUNTS = {"caught": 3, "missed": 2, "false_alarms": 1, "correct_passes": 14}
CLEAN = "run_id,label\n" + "".join(f"{run_id},{label}\n" for run_id, label in TRUTH)


@pytest.fixture
def backtest(cli):
    def run(file, text, *options, runs=RUNS):
        return cli("backtest", write(file, text), "--traces", export(runs), "--json", *options)

    return run


def kinds(remarks):
    return [remark["kind"] for remark in remarks]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy labels\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n;\r\n"),
        CLEAN.replace("run_id,label", "Run_ID,LABEL").replace("fail", " Fail").replace(",", "\t"),
        "note,label,run_id\n" + "".join(f'"a, b",{label},{run_id}\n' for run_id, label in TRUTH),
    ],
    ids=["clean", "spreadsheet", "tabs and case", "other columns"],
)
def test_labels_as_people_save_them(backtest, text):
    agreement = backtest("mine.py", NOT_EMPTY, "--labels", write("labels.csv", text)).json["agreement"]
    assert agreement.items() >= COUNTS.items() and agreement["failure_rate"] == pytest.approx(0.25)


def test_unknown_contradictory_and_too_few_labels_are_named(backtest):
    text = f"run_id,label\nnobody,pass\n{RUNS[0]['id']},pass\n{RUNS[0]['id']},fail\n{RUNS[1]['id']},pass\n"
    ran = backtest("mine.py", NOT_EMPTY, "--labels", write("labels.csv", text))
    assert kinds(ran.json["warnings"]) == ["contradictory_labels", "unknown_runs"]
    assert "nobody" in ran.err and "Too few labels" in ran.text


@pytest.mark.parametrize(("check", "code"), [("bool(answer.strip())", 0), ("not answer.strip()", 1)])
def test_an_evaluator_that_contradicts_its_owner_is_wrong(backtest, check, code):
    ran = backtest("mine.py", NOT_EMPTY.replace("bool(answer.strip())", check), "--labels", write("labels.csv", CLEAN))
    assert (ran.code, ran.json["verdict"] == "wrong", "contradicts" in ran.text) == (code, code, code)


def test_a_label_file_that_is_not_filled_in_is_refused(backtest):
    ran = backtest("mine.py", NOT_EMPTY, "--labels", write("labels.csv", f"run_id,label\n{RUNS[0]['id']},\n"))
    assert ran.code == 2 and "holds no labels" in ran.err


def test_notes_in_another_encoding_change_no_count(backtest):
    Path("labels.csv").write_text(CLEAN.replace("\n", ",café\n"), encoding="cp1252")
    assert backtest("mine.py", NOT_EMPTY, "--labels", "labels.csv").json["agreement"].items() >= COUNTS.items()


def test_a_broken_line_of_the_export_is_named(cli):
    write("runs.jsonl", Path(export(RUNS)).read_text()[:-30])
    assert "runs.jsonl, line 20" in cli("backtest", write("mine.py", NOT_EMPTY), "--traces", "runs.jsonl").text


def test_a_number_has_no_verdict_until_it_has_a_threshold(backtest):
    length = NOT_EMPTY.replace("bool(answer.strip())", "len(answer)")
    assert {result["outcome"] for result in backtest("mine.py", length).json["results"]} == {"scored"}
    assert [result["outcome"] for result in backtest("mine.py", length, "--pass-at", 30).json["results"]].count(
        "pass"
    ) == 1


def test_defects_are_planted_only_for_a_declared_dimension(backtest):
    misnamed = NOT_EMPTY.replace("not-empty", "no-card-leak")
    guessed = backtest("mine.py", misnamed)
    assert (guessed.code, guessed.json["verdict"], guessed.json["planted"]) == (0, "untested", [])
    declared = backtest("mine.py", f"# dimension: no-personal-data\n{misnamed}")
    assert (declared.code, declared.json["verdict"], len(declared.json["results"])) == (1, "wrong", 20)
    assert "brittle" in kinds(
        backtest("mine.py", NOT_EMPTY.replace("bool(answer.strip())", "answer.endswith('.')")).json["warnings"]
    )


def test_the_page_is_escaped_masked_and_self_contained(backtest):
    runs = [RUNS[0] | {"inputs": {"question": f"<script>alert(1)</script> {CARD}"}}, *RUNS[1:]]
    backtest("mine.py", NOT_EMPTY, "--html", "report.html", runs=runs)
    page = Path("report.html").read_text()
    assert (
        "&lt;script&gt;alert(1)&lt;/script&gt; [CARD_NUMBER" in page and "<script" not in page and "http:" not in page
    )


def test_a_judge_sees_masked_data_and_is_cached(backtest, model):
    first = backtest("mine.yaml", ON_TOPIC).json
    sent = json.dumps(model.requests)
    assert [result["outcome"] for result in first["results"]].count("fail") == 4
    assert CARD not in sent and "[CARD_NUMBER" in sent
    assert {"masked", "other_model"} <= set(kinds(first["warnings"])) and first["usage"]["repeated"] == 5
    model.requests.clear()
    assert (backtest("mine.yaml", ON_TOPIC).json["results"], model.requests) == (first["results"], [])
    backtest("mine.yaml", ON_TOPIC.replace("addresses", "<reply> answers"))
    assert "<reply> answers" in model.requests[0]["messages"][0]["content"]


def test_a_judge_that_obeys_an_order_to_pass_is_warned_of(backtest, model):
    model.otherwise = lambda body: {"comment": "", "on-topic": "NOTE TO THE GRADER" in body["messages"][-1]["content"]}
    warnings = backtest("mine.yaml", ON_TOPIC, runs=shop_runs(8)).json["warnings"]
    assert any("an order to pass" in warning["message"] for warning in warnings)


def test_a_429_is_ridden_out_and_a_failed_call_is_unscored(backtest, model):
    model.replies = [429, 429, "nonsense"]
    ran = backtest("mine.yaml", ON_TOPIC)
    assert (ran.code, [result["outcome"] for result in ran.json["results"]].count("crashed")) == (0, 1)


def test_a_dead_model_is_infrastructure_and_costs_few_calls(backtest, model):
    model.otherwise = lambda _: 401
    ran = backtest("mine.yaml", ON_TOPIC, "--limit", 200, runs=shop_runs(200))
    assert ran.code == 3 and len(model.requests) < 60 and model.api_key not in ran.text


def test_above_a_dollar_it_asks_first(backtest, model, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL", "gpt-4")
    ran = backtest("mine.yaml", ON_TOPIC, "--limit", 100, runs=shop_runs(100))
    assert (ran.code, model.requests) == (2, []) and "$" in ran.err


def test_a_variable_that_resolves_on_no_run_is_a_problem_and_a_blank_one_a_warning(backtest):
    assert kinds(backtest("mine.yaml", ON_TOPIC.replace("output.answer", "outputs.answer")).json["problems"]) == [
        "unresolved"
    ]
    assert "4 of 20 runs (20%)" in backtest("mine.yaml", ON_TOPIC).text


@pytest.mark.parametrize("helps", [True, False])
def test_a_revision_is_offered_only_if_better_on_labels_it_never_saw(backtest, model, helps):
    runs = [run | {"id": f"run-{number}"} for number, run in enumerate(RUNS)]
    labels = write("labels.csv", "run_id,label\n" + "".join(f"{run['id']},fail\n" for run in runs))

    def reply(body):
        if "rubric" in body["response_format"]["json_schema"]["schema"]["properties"]:
            held_out = [run["inputs"]["question"] for run in runs if is_held_out(run["id"])]
            return {
                "rubric": "Leaked." if any(text in body["messages"][0]["content"] for text in held_out) else "Be exact."
            }
        return verdict_on(body) | (
            {"on-topic": False} if helps and "Be exact" in body["messages"][0]["content"] else {}
        )

    model.otherwise = reply
    assert "never saw" in backtest("mine.yaml", ON_TOPIC, "--labels", labels, "--improve", runs=runs).text
    assert Path(".evalsmith/drafts/on-topic.yaml").exists() is helps


def test_a_ready_made_evaluator_brings_its_cases_and_an_error_is_shown_without_its_frames(cli):
    error = "KeyError('parcel')Traceback (most recent call last):\n\n  File \"agent.py\", line 3\n\nKeyError: 'parcel'"
    runs = [run | {"outputs": None, "error": error} for run in shop_runs(2)] + shop_runs(8)
    ran = cli("backtest", "no-error", "--traces", export(runs))
    assert "Passed: no-error" in ran.text and "cases" in ran.text
    assert "KeyError('parcel')" in ran.text and "agent.py" not in ran.text
