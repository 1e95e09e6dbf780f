import json
from functools import partial

import pytest
from prices.billing import judge, report_usage, usd
from support import advance, export, script, shop_runs, write

from evalsmith import api
from evalsmith.backtest.allowance import Allowance, AllowanceReached, quote_for
from evalsmith.backtest.setup import set_up_file
from evalsmith.backtest.tokens import Tokens
from evalsmith.llm import client
from evalsmith.llm.client import ReplyCutOff
from evalsmith.steps.spend import Spend, TaskBudget

MODEL = "gpt-4.1"
DEAR = (400, 8000)


@pytest.fixture
def dear(model, monkeypatch):
    """Each call costs about twenty times the estimate."""
    monkeypatch.setenv("EVALSMITH_MODEL", MODEL)
    report_usage(monkeypatch, *DEAR)
    return lambda: sum(map(_is_judging, model.requests)) * usd(MODEL, *DEAR)


def _is_judging(body):
    return "<reply>" in body["messages"][-1]["content"]


def test_python_stops_at_max_usd_and_keeps_what_was_paid_for(dear, model):
    file, traces = judge(), export(shop_runs())
    with pytest.raises(api.BadInput, match=r"Stopped after \$0\.4\d of the \$0\.50"):
        api.backtest(file, traces=traces, max_usd=0.5)
    assert 0.4 < dear() <= 0.5
    first = len(model.requests)
    assert api.backtest(file, traces=traces, max_usd=5).usage.calls == len(model.requests) - first
    assert len({str(body["messages"]) for body in model.requests[:20]}) == 20


def test_replies_that_suddenly_run_long_do_not_pass_the_limit(model, monkeypatch):
    lengths = []

    def rambling(body):
        length = 50 if len(lengths) < 10 else body["max_completion_tokens"]
        lengths.append(length)
        return {"comment": str(length), "on-topic": True}

    monkeypatch.setenv("EVALSMITH_MODEL", MODEL)
    monkeypatch.setattr("evalsmith.llm.client.tokens_of", lambda reply: (400, int(json.loads(reply.text)["comment"])))
    model.otherwise, model.delay = rambling, 0.05
    with pytest.raises(api.BadInput, match="Stopped after"):
        api.backtest(judge(), traces=export(shop_runs()), max_usd=0.2)
    assert 0.19 < sum(usd(MODEL, 400, length) for length in lengths) <= 0.2


@pytest.mark.parametrize("really_sent", [400, 408, 499])
def test_a_prompt_longer_than_its_estimate_does_not_pass_the_limit(really_sent):
    with Allowance(0.01).room_for(MODEL, lambda: Tokens(400, 50)) as longest:
        assert 0.0095 < usd(MODEL, really_sent, longest) <= 0.01


def test_a_yes_to_one_long_prompt_lets_it_be_sent():
    """This model's price doubles above 200,000 tokens, which a margin on the tokens would pass."""
    model, call, allowance = "gemini-2.5-pro", Tokens(190_000, 600), Allowance(0)
    allowance.grant(quote_for("It", model, [call]))
    with allowance.room_for(model, lambda: call) as longest:
        assert longest >= call.received


def test_asking_again_after_a_stray_reply_needs_room_of_its_own(model):
    settings, allowance, expected = api.Settings.load(), Allowance(1.5 * usd(MODEL)), Tokens(400, 50)

    def stray_after_another(body):
        client.habits_of(settings.model_url, settings.model).ignores_formats = True
        return {"unasked": True}

    model.otherwise = stray_after_another
    billing = partial(allowance.pay_for_reply, MODEL, expected)
    room = partial(allowance.room_for, MODEL, lambda: expected)
    with pytest.raises(AllowanceReached):
        client.complete(settings, [("human", "Hi")], {"title": "t", "required": ["a"]}, billing=billing, room=room)
    assert len(model.requests) == 1 and allowance.spent == usd(MODEL)


def test_a_reply_that_the_limit_cut_off_is_no_fault_of_the_judge():
    for limit, error in ((0.01, AllowanceReached), (1, ReplyCutOff)):
        with pytest.raises(error), Allowance(limit).room_for(MODEL, lambda: Tokens(400, 50)):
            raise ReplyCutOff


def test_a_conversations_call_needs_room_for_the_longest_reply():
    longest = usd(MODEL, 1, 8000)
    assert TaskBudget(Spend(limit=1.01 * longest), MODEL).affords("Hi")
    assert not TaskBudget(Spend(limit=0.99 * longest), MODEL).affords("Hi")


def test_unusable_replies_are_paid_for_too(dear, model):
    model.otherwise = lambda _: "no JSON here"
    with pytest.raises(api.BadInput, match="Stopped after"):
        api.backtest(judge(), traces=export(shop_runs()), max_usd=0.5)
    assert dear() <= 0.5


def test_a_yes_is_for_the_quoted_amount(cli, workspace, dear):
    command = ["upload", judge(), "--project", "shop", "--sampling-rate", "0.5", "--yes"]
    ran = cli(*command)
    assert ran.code == 2 and "again with --yes" in ran.text
    assert dear() <= 1 and not workspace.store.rules
    assert cli(*command).code == 0 and workspace.store.rules


def test_the_chat_asks_again_with_a_corrected_quote(workspace, dear):
    conversation = api.Conversation.start()
    turn = advance(conversation, until="approve_cost", choice=judge())
    assert 0.9 < dear() <= 1
    before, quoted = dear(), float(turn.question.text.split("$")[1].split(",")[0])
    assert conversation.answer("yes").question.key == "after_backtest"
    assert 0.5 * quoted < dear() - before <= quoted


def test_a_script_without_a_yes_stops_at_a_dollar(cli, workspace, dear):
    assert cli("--script", script(choice=judge())).code == 2
    assert dear() <= 1 and not workspace.store.rules


def test_a_model_with_no_price_is_limited_by_tokens(cli, model, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL", "my-local-model")
    ran = cli("backtest", judge(), "--traces", export(shop_runs()))
    assert ran.code == 0 and "at an unknown price" in ran.text and "$" not in ran.text
    report_usage(monkeypatch, 50_000, 50)
    longer = [run | {"inputs": {"question": f"And order {n}?"}} for n, run in enumerate(shop_runs())]
    ran = cli("backtest", judge(), "--traces", export(longer))
    assert ran.code == 2 and "of the 300,000 tokens allowed" in ran.text


def test_an_experiment_is_not_started_once_its_judge_proves_dear(cli, workspace, dear):
    examples = [{"inputs": {"question": f"Parcel {n}?"}, "outputs": {"answer": "Friday"}} for n in range(30)]
    workspace.store.add_dataset("parcels", examples)
    write("parcel_agent.py", 'def answer(inputs):\n    return {"answer": "On Friday"}\n')
    command = ["experiment", "parcel_agent:answer", "--dataset", "parcels", "--evaluator", judge(), "--yes"]
    ran = cli(*command)
    assert ran.code == 2 and "cost more than was estimated" in ran.text and dear() < 0.2
    assert cli(*command).code == 0 and dear() > 1


def test_a_revision_draws_on_the_same_allowance(dear, model):
    runs = shop_runs(40)
    labels = write("labels.csv", "run_id,label\n" + "".join(f"{run['id']},fail\n" for run in runs))
    test = set_up_file(api.Settings.load(), judge(), traces=export(runs), labels=labels, limit=40)
    test.tester.allowance.limit = 0.3
    with pytest.raises(AllowanceReached):
        test.improve()
    assert dear() <= 0.3
