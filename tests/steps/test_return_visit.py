"""Coming back to a project whose evaluators have been scoring."""

import asyncio
import json
from pathlib import Path

import pytest
import yaml
from frontends.assistant import call, connected, reply, willing
from support import CARD, NOT_EMPTY, advance, only, said, script, write, writes

from evalsmith.api import Conversation
from evalsmith.practice import sample_app
from evalsmith.practice.queueing import give_feedback
from evalsmith.practice.two_weeks import pass_two_weeks
from evalsmith.practice.wire import Response
from evalsmith.steps.errands import errand_of

HANDS_OVER = """
    if "transfer_to_human" in str(run.get("outputs")):
        return {"key": "has-answer", "score": True, "comment": "It handed over to a person."}
"""


@pytest.fixture
def later(workspace):
    """Two weeks after has-answer was attached."""
    sample_app.fill(workspace)
    advance(Conversation.start("support-bot"), application="Answers billing questions", sampling_rate="1")
    return pass_two_weeks(workspace)


def excusing_handovers(source):
    head, signature, body = source.partition("def perform_eval(run, example=None):")
    return head + signature + HANDS_OVER + body.lstrip("\n")


def number_of(turn, run_ids):
    titles = [block.title for block in turn.shown if block.type == "facts"]
    return next(number for number, title in enumerate(titles, start=1) if title.split()[-1] in run_ids)


def test_the_whole_story_of_a_bad_release_and_a_false_alarm(workspace, later, cli):
    ran = cli("report", "--project", "support-bot", "--json")
    assert (ran.code, only(ran.json["evaluators"])["change"]["since"]) == (1, later.released_on.isoformat())
    assert f"version {later.last_release}" in ran.text
    rule, hosted = dict(only(workspace.store.rules)), only(workspace.store.evaluators)["id"]

    conversation = Conversation.start("support-bot")
    assert conversation.question.key == "visit" and "rose" in said(conversation.turn)
    number = number_of(conversation.answer("Show this week's failures"), later.handovers)
    assert "transfer_to_human" in said(conversation.answer(f"open {number}"))
    assert "Labelled pass" in said(conversation.answer("That one is a false alarm: it handed over"))
    assert "Edit evaluators/has-answer.py" in said(conversation.answer("fix it"))

    file = Path("evaluators/has-answer.py")
    write(file, excusing_handovers(former := file.read_text()))
    before = len(writes(workspace))
    turn = conversation.answer(str(file))
    assert turn.question.key == "approve_config" and len(writes(workspace)) == before
    assert "1 labelled" in str(turn.question.details) and "Was fail, now pass" in str(turn.question.details)
    assert conversation.answer("yes").question.key == "visit"
    assert "has-answer: revised in place; passed" in said(conversation.answer("done"))
    assert [path.read_text() for path in Path(".evalsmith/replaced").iterdir()] == [former]

    assert only(workspace.store.evaluators)["id"] == hosted and "transfer_to_human" in str(workspace.store.evaluators)
    assert only(workspace.store.rules) == rule
    assert [path.name for path in Path("evaluators").glob("*.py")] == ["has-answer.py"]
    assert cli("apply", "evaluators", "--check").code == 0
    agreement = cli("backtest", str(file), "--project", "support-bot", "--json").json["agreement"]
    assert (agreement["correct_passes"], agreement["false_alarms"], agreement["failure_rate"]) == (1, 0, None)


def test_a_model_is_told_the_corrections_and_a_refused_revision_changes_nothing(workspace, later, request):
    conversation = Conversation.start("support-bot")
    turn = conversation.answer("failures")
    conversation.answer(f"{number_of(turn, later.handovers)} is a false alarm, it handed over {CARD}")
    assert not any(CARD in path.read_text() for path in Path(".evalsmith/labels").glob("*.csv"))
    model, live = request.getfixturevalue("model"), Path("evaluators/has-answer.py").read_text()
    model.replies = [{"python_code": excusing_handovers(live)}, {"remove": [], "add": []}]
    conversation, before = Conversation.resume(conversation.id), len(writes(workspace))
    conversation.answer("fix it")
    assert conversation.answer("no").question.key == "approve_config"  # to sending runs
    assert "should pass. it handed over" in model.requests[0]["messages"][-1]["content"]
    assert conversation.answer("no").question.key == "visit"
    assert (len(writes(workspace)), Path("evaluators/has-answer.py").read_text()) == (before, live)


def test_a_pause_needs_a_yes_and_outlasts_apply(workspace, later, cli):
    conversation = Conversation.start("support-bot")
    assert conversation.answer("pause it").question.key == "approve_switch"
    assert conversation.answer("ok").rejected and conversation.answer("yes", by="assistant").rejected
    assert only(workspace.store.rules)["is_enabled"]
    assert "resume" in [option.value for option in conversation.answer("yes").question.options]
    cli("apply", "evaluators", "--yes")
    assert not only(workspace.store.rules)["is_enabled"]
    conversation.answer("switch it back on")
    conversation.answer("yes")
    assert only(workspace.store.rules)["is_enabled"]


def test_failures_go_to_a_queue_once_and_to_a_dataset_without_the_false_alarm(workspace, later, cli):
    conversation = Conversation.start("support-bot")
    conversation.answer("send its failures to a queue called triage")
    conversation.answer("yes")
    assert "Nothing to change" in said(conversation.answer("queue triage"))
    assert len(workspace.store.rules) == 2
    assert only(yaml.safe_load(Path("evaluators/rules.yaml").read_text()))["queue"] == "triage"
    turn = conversation.answer("failures")
    number = number_of(turn, later.handovers)
    excused = [block.title for block in turn.shown if block.type == "facts"][number - 1].split()[-1]
    conversation.answer(f"{number} is a false alarm")
    conversation.answer("save them to a dataset called regressions")
    turn = advance(conversation, "approve_examples")
    assert "regressions" in str(turn.question.details) and excused not in str(turn.question.details)
    assert conversation.answer("yes").question.key == "visit"
    by_command = cli("save", "has-answer", "--project", "support-bot", "--to", "other", "--dry-run")
    assert "Examples for" in by_command.text and excused not in by_command.text


def test_more_goes_on_with_the_list_and_a_deleted_evaluator_ends_nothing(workspace, later, cli):
    conversation = Conversation.start("support-bot")
    first = conversation.answer("show has-answer failures from the last 3 days")
    second = conversation.answer("show more")
    assert len({block.title.split()[-1] for block in first.shown + second.shown if block.type == "facts"}) == 20
    assert "Failure 20," in said(second)
    conversation.answer("pause it")
    assert conversation.answer("go back").question.key == "visit"
    cli("delete", "has-answer", "--yes")
    assert "No evaluator" in said(conversation.answer("failures"))


def test_a_revision_says_when_its_file_serves_another_project_too(workspace, later):
    rules = Path("evaluators/rules.yaml")
    write(rules, rules.read_text() + "- {file: has-answer.py, project: shop, sampling_rate: 1}\n")
    conversation = Conversation.start("support-bot")
    conversation.answer("fix it")
    turn = conversation.answer(write("new.py", excusing_handovers(Path("evaluators/has-answer.py").read_text())))
    assert "for shop too" in str(turn.question.details)


def test_one_evaluator_of_a_shared_file_is_revised_with_its_own_labels(workspace, cli):
    check = 'def {}(run):\n    return bool((run["outputs"] or dict()).get("{}"))\n'
    two = check.format("replies", "answer") + check.format("cites", "sources")
    write("evaluators/both.py", two)
    write("evaluators/rules.yaml", "- {file: both.py, function: replies, project: shop, sampling_rate: 1}\n")
    empty = [run["id"] for run in workspace.store.runs.values() if not run["outputs"]["answer"]]
    write("evaluators/both.replies.labels.csv", "run_id,label\n" + "".join(f"{each},fail\n" for each in empty))
    assert cli("apply", "evaluators", "--yes").code == 0
    conversation = Conversation.start("shop")
    conversation.answer("fix it")
    write("evaluators/both.py", two.replace('.get("answer")', '.get("answer", "").strip()'))
    turn = conversation.answer("evaluators/both.py")
    assert "caught 6 of 6" in str(turn.question.details), turn.rejected
    assert conversation.answer("yes").question.key == "visit"
    assert cli("apply", "evaluators", "--check").code == 0 and "def cites" in Path("evaluators/both.py").read_text()


def test_it_remembers_the_application_and_a_blank_answer_adds_an_evaluator(workspace, later):
    conversation = Conversation.start("support-bot")
    turn = conversation.answer("")
    assert turn.question.key == "concern" and "Answers billing questions" in said(turn)
    assert conversation.answer("change the application").question.key == "application"
    assert Conversation.start("support-bot").answer("check for refusals").question.key == "choice"


def test_damaged_notes_are_named_and_left_alone(workspace, later):
    notes = only(list(Path(".evalsmith/projects").iterdir()))
    notes.write_text(newer := json.dumps(json.loads(notes.read_text()) | {"format": 99}))
    conversation = Conversation.start("support-bot")
    assert "newer evalsmith" in said(conversation.turn)
    advance(conversation, "choice", application="Something else", concern="Refusals")
    assert notes.read_text() == newer


def test_a_script_goes_straight_to_its_evaluator(workspace, later, cli):
    ran = cli("chat", "--script", script(project="support-bot", concern="Refusals"), "--json")
    assert only(ran.json["evaluators"])["name"] == "no-refusal" and "rose" not in ran.text


def test_an_assistant_passes_the_words_on_but_only_the_person_labels_and_pauses(workspace, later):
    async def session():
        async with connected() as client:
            assert "rose" in (await call(client, "report", project="support-bot"))["text"]
            turn = await reply(client, await call(client, "start", project="support-bot"), text="show the failures")
            turn = await reply(client, turn, text="1 is a false alarm")
            assert (await reply(client, turn, text="yes"))["rejected"] and not Path(".evalsmith/labels").exists()
        asked = []

        async def person(context, question):
            answered = await willing(asked)(context, question)
            answered.content = answered.content if "approve" in answered.content else {"answer": "yes"}
            return answered

        async with connected(person=person) as client:
            turn = await reply(client, turn)
            assert "Labelled pass" in turn["text"]
            await reply(client, await reply(client, turn, text="pause it"))
        assert len(asked) == 2

    asyncio.run(session())
    assert not only(workspace.store.rules)["is_enabled"]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("Show this week's failures", {"action": "failures"}),
        ("show me the failures of no-error in the last 3 days", {"action": "failures", "name": "no-error", "days": 3}),
        ("what failed today?", {"action": "failures", "days": 1}),
        ("no-error", {"action": "failures", "name": "no-error"}),
        ("that one is a false alarm", {"action": "false_alarm"}),
        ("That's a false positive.", {"action": "false_alarm"}),
        ("1 and 3 are false alarms", {"action": "false_alarm", "numbers": [1, 3]}),
        (
            "the second one is fine, it handed over",
            {"action": "false_alarm", "numbers": [2], "words": "it handed over"},
        ),
        ("run 01a2e1c0 is real", {"action": "real", "run_ids": ["01a2e1c0"]}),
        ("open the last one", {"action": "open", "numbers": [-1]}),
        ("fix it", {"action": "fix"}),
        ("fix no-error: ignore timeouts", {"action": "fix", "name": "no-error", "words": "ignore timeouts"}),
        ("Please pause no-error", {"action": "pause", "name": "no-error"}),
        ("turn it off", {"action": "pause"}),
        ("don't pause it", None),
        ("2 is not a false alarm", None),
        ("none of them is a false alarm", None),
        ("is that one a false alarm?", None),
        ("why are there so many failures?", None),
        ("check for tool failures", None),
    ],
)
def test_what_the_words_ask_for(words, meant):
    errand = errand_of(words, ["no-error", "has-answer"])
    assert (errand and errand.model_dump(exclude_defaults=True)) == meant


def test_a_listing_asks_only_about_its_runs_and_a_fix_says_what_was_searched(workspace, later, monkeypatch):
    conversation = Conversation.start("support-bot")
    newest = next(block.title for block in conversation.answer("failures").shown if block.type == "facts").split()[-1]
    give_feedback(workspace.store, newest, "has-answer-review", value="pass")
    workspace.requests.clear()
    listing = said(conversation.answer("failures"))
    assert "marked in LangSmith" in listing and "you said" not in listing
    assert all("run" in each.query for each in workspace.requests if "has-answer-review" in each.query.get("key", []))
    conversation.answer("2 is a false alarm")
    assert "you said" in said(conversation.answer("failures"))
    monkeypatch.setattr("evalsmith.workspace.corrections.MOST_SCORES", 100)
    assert "Corrections were sought among" in said(conversation.answer("fix it"))


def test_a_key_that_may_not_read_scores_can_still_add_an_evaluator(workspace, cli):
    cli("upload", write("e.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--yes")
    workspace.intercept = lambda request, serve: Response(403, {}) if request.path.endswith("/feedback") else serve()
    turn = Conversation.start("shop").turn
    assert "could not read what its evaluators found" in said(turn) and turn.question.key == "application"


@pytest.mark.parametrize(("act", "label"), [("false_alarm", "pass"), ("real_failure", "fail")])
@pytest.mark.parametrize(("failures", "meant"), [([], 2), ([3], 3), ([-1], 10)])
def test_with_a_model_a_failure_is_ruled_on_in_ones_own_words(workspace, later, model, act, label, failures, meant):
    conversation = Conversation.start("support-bot")
    listed = [block.title.split()[-1] for block in conversation.answer("failures").shown if block.type == "facts"]
    conversation.answer("open 2")
    model.replies.append({"act": act, "failures": failures})
    assert f"Labelled {label}" in said(conversation.answer("Looking at it again, I have made up my mind there"))
    stored = "".join(path.read_text() for path in Path(".evalsmith/labels").glob("*.csv"))
    assert [run_id for run_id in listed if run_id in stored] == [listed[meant - 1]]
