"""Conversations about threads, steps and categories, on the practice workspace's sample applications."""

from pathlib import Path

import pytest
import yaml
from model_replies import proposal
from support import advance, configuration, export, only, said, script, shop_runs, write, writes

from evalsmith.api import Conversation, Settings
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.practice.samples import open_samples
from evalsmith.practice.server import PracticeServer
from evalsmith.traces.child_steps import steps_of
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

TOPICS = ["parking", "breakfast", "other"]
ON_TOOL = """def perform_eval(run, example=None):
    return {"key": "finds-something", "score": bool(run.get("outputs"))}
"""


@pytest.fixture
def samples(monkeypatch, model):
    with PracticeServer(Settings.load()) as server:
        open_samples(server)
        monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
        monkeypatch.setenv("LANGSMITH_API_KEY", server.api_key)
        monkeypatch.setenv("LANGSMITH_WORKSPACE_ID", server.workspace_id)
        yield server


def choosing(name):
    return {"proposals": [proposal(name) | {"catalogue": name}, proposal("has-answer") | {"catalogue": "has-answer"}]}


def judging_like(entry_name, model):
    """It knows the entry's failing examples by their last words, and passes all else."""

    def words(example):
        earlier = [text for turn in example.earlier for text in (turn.request, turn.answer)]
        return [example.request, example.answer, *earlier, *(tool.result for tool in example.tools)]

    failing = [words(each) for each in BY_NAME[entry_name].examples if each.expect == "fail"]

    def verdict(body):
        shown = body["messages"][-1]["content"]
        return {"comment": "read", entry_name: not any(all(text in shown for text in each) for each in failing)}

    model.otherwise = verdict


def test_a_thread_judge_ends_on_a_real_score_for_a_whole_thread(samples, model):
    model.replies = [choosing("no-frustration")]
    judging_like("no-frustration", model)
    conversation = Conversation.start("hotel-chat")
    turn = advance(conversation, "approve_attach", concern="Frustrated users", sampling_rate="1")
    assert "Verdict: passed" in turn.question.text and "quiet for 600 s" in str(turn.question.details)
    assert only(advance(conversation).evaluators).status == "scoring"
    assert only(samples.store.rules)["group_by"] == "thread_id"
    assert all(row["feedback_thread_id"] for row in samples.store.feedback)


def test_threads_are_selected_once_for_all_prices(samples, model):
    model.replies = [choosing("no-frustration")]
    conversation = Conversation.start("hotel-chat")
    advance(conversation, "backtest", concern="Frustrated users")  # the first price has been shown
    samples.requests.clear()
    advance(conversation, "approve_attach", backtest="no")
    assert samples.requests and not any("metadata_key" in str(request.body) for request in samples.requests)


def test_a_thread_judge_is_not_backfilled_beyond_what_langsmith_scores(samples, model):
    model.replies = [choosing("no-frustration")]
    conversation = Conversation.start("hotel-chat")
    advance(conversation, "backfill", concern="Frustrated users", backtest="no")
    assert "only threads from the last 7 days" in conversation.answer("8").rejected


def test_the_idle_time_changes_only_after_an_approval_of_its_own(samples, model):
    model.replies = [choosing("no-frustration")]
    conversation = Conversation.start("hotel-chat")
    advance(conversation, "approve_attach", concern="Frustrated users", backtest="no")
    before = len(writes(samples))
    assert "minimum is 120" in conversation.answer("idle time 1 minute").rejected
    assert conversation.answer("idle time 5 minutes").question.key == "approve_idle_time"
    assert conversation.answer("ok").rejected
    assert "quiet for 600 s" in str(conversation.answer("no").question.details)
    assert len(writes(samples)) == before
    conversation.answer("idle time 5 minutes")
    assert "quiet for 300 s" in str(conversation.answer("yes").question.details)
    assert [each.method for each in writes(samples)[before:]] == ["PATCH"] and not samples.store.rules


def test_documents_that_only_a_child_has_lead_to_a_rule_on_the_model_call(samples, model):
    model.replies = [choosing("grounded")]
    model.otherwise = lambda _: {"comment": "read", "grounded": True}
    conversation = Conversation.start("handbook-rag")
    turn = advance(conversation, "choice", concern="Hallucinations")
    assert "the model call chat_model" in str(turn.question.details)
    assert only(advance(conversation, backtest="no", sampling_rate="1").evaluators).status == "scoring"
    scored = {samples.store.runs[row["run_id"]]["name"] for row in samples.store.feedback}
    assert scored == {"chat_model"}
    assert (
        only(yaml.safe_load(Path("evaluators/rules.yaml").read_text()))["filter"] == only(samples.store.rules)["filter"]
    )


def test_a_topic_category_is_proved_on_cases_and_counted_live(samples, model):
    topic = proposal("topic", "inputs.messages", "judge") | {"score": "category", "categories": TOPICS}
    asked = [(name, f"{opening} {name}?") for name in TOPICS for opening in ("Tell me of", "What of", "Any")]
    model.replies = [
        {"proposals": [topic, proposal("has-answer") | {"catalogue": "has-answer"}]},
        {
            "rubric": "Name the topic.",
            "score": "category",
            "categories": TOPICS,
            "variables": [{"name": "request", "path": "input.messages"}],
        },
        {"cases": [{"why": name, "expect": name, "request": text, "answer": "Surely."} for name, text in asked]},
    ]

    def classify(body):
        shown = body["messages"][-1]["content"].lower()
        return {"comment": "read", "topic": next((name for name in TOPICS if name in shown), "other")}

    model.otherwise = classify
    conversation = Conversation.start("hotel-chat")
    turn = advance(conversation, "after_backtest", concern="Topics", send_runs="no")
    assert "Scored other: run" in said(turn) and "threshold" not in turn.question.model_dump_json()
    assert "failure" not in str(advance(conversation, "sampling_rate").question.details)
    turn = advance(conversation, "review", sampling_rate="1")
    built = only(turn.evaluators)
    assert (built.status, built.verdict) == ("scoring", "passed")
    assert {row["value"] for row in samples.store.feedback} <= set(TOPICS) and "other" in said(turn)


def test_a_proposal_for_a_unit_that_these_runs_lack_is_handed_back(workspace, model):
    whole = proposal("calm", "all_messages", "judge") | {"unit": "thread"}
    stepped = proposal("found") | {"step": "search"}
    model.replies = [{"proposals": [each, proposal("b")]} for each in (whole, stepped, proposal("a"))]
    advance(Conversation.start("shop"), "choice")
    feedback = [request["messages"][-1]["content"] for request in model.requests]
    assert "No run has a thread id" in feedback[1] and "No trace has a step named 'search'" in feedback[2]


@pytest.mark.parametrize(
    ("concern", "advice"), [("Frustrated users", "take and return a `messages` list"), ("Hallucinations", "documents")]
)
def test_where_no_run_holds_the_data_it_says_what_the_application_must_return(workspace, concern, advice):
    turn = advance(Conversation.start("shop"), "choice", concern=concern)
    assert advice in said(turn) and turn.question.default is None


def test_a_script_aims_its_own_file_at_a_step(samples, cli, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    choice = f"{write('finds.py', ON_TOOL)} on search_handbook"
    ran = cli("chat", "--script", script(project="handbook-rag", choice=choice, sampling_rate="1"), "--yes", "--json")
    assert only(ran.json["evaluators"])["status"] == "scoring"
    assert {samples.store.runs[row["run_id"]]["name"] for row in samples.store.feedback} == {"search_handbook"}


def test_lower_as_better_is_kept_in_the_rules_file(workspace):
    write("length.py", ON_TOOL.replace("finds-something", "length").replace("bool(", "len(str(").replace(")}", "))}"))
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config", choice="length.py")
    conversation.answer("lower is better")
    conversation.answer("threshold 50")
    advance(conversation)
    entry = only(yaml.safe_load(Path("evaluators/rules.yaml").read_text()))
    assert (entry["better"], entry["pass_at"]) == ("lower", 50)


def model_call(root, reply, node):
    return {
        "id": f"{root['id']}-{node}",
        "trace_id": root["id"],
        "parent_run_id": root["id"],
        "name": "ChatOpenAI",
        "run_type": "llm",
        "inputs": {"messages": [{"role": "user", "content": "Go on."}]},
        "outputs": {"choices": [{"message": {"role": "assistant", "content": reply}}]},
        "extra": {"metadata": {"langgraph_node": node}},
    }


def test_the_step_is_the_call_that_answers_and_not_its_namesakes():
    roots = [normalise(run) for run in shop_runs(5)[1:]]
    for root in roots:
        replies = {"rewrite": "parcel status", "write": root["outputs"]["answer"], "guard": "safe"}
        root["children"] = [normalise(model_call(root, reply, node)) for node, reply in replies.items()]
    step = only(steps_of(Reader(roots)))
    assert [run["id"] for run in step.runs_in(roots)] == [f"{root['id']}-write" for root in roots]


def test_a_policy_judge_is_given_every_turn_and_tool_call():
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
    sent = [{"role": "system", "content": "Never refund."}, {"role": "user", "content": "Refund me."}]
    returned = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
        {"role": "assistant", "content": "Anything else?"},
    ]
    runs = [run | {"inputs": {"messages": sent}, "outputs": {"messages": returned}} for run in shop_runs(4)]
    turn = advance(Conversation.start(traces=export(runs)), "approve_config", concern="It breaks our policy")
    assert "conversation: input.messages" in configuration(turn.question)
    assert "continuation: output.messages" in configuration(turn.question)
