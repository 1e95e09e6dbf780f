"""Dated traffic, and a model that reports the usage it is told to, so that the true bill is known."""

import uuid
from datetime import UTC, datetime, timedelta

from support import ON_TOPIC, write

from evalsmith.backtest.cost import price
from evalsmith.backtest.tokens import Tokens


def traffic(per_day, began_hours_ago, ended_hours_ago=0, **fields):
    count = round(per_day * (began_hours_ago - ended_hours_ago) / 24)
    now = datetime.now(UTC)
    return [
        {
            "id": str(uuid.uuid4()),
            "name": "shop_agent",
            "run_type": "chain",
            "start_time": (now - timedelta(hours=ended_hours_ago + (n + 0.5) * 24 / per_day)).isoformat(),
            "inputs": {"question": f"Where is parcel {n}?"},
            "outputs": {"answer": f"Parcel {n} arrives on Friday." if n % 5 else "No idea."},
        }
        | fields
        for n in range(count)
    ]


def project_with(workspace, runs):
    workspace.store.add_runs(workspace.store.add_project("live"), runs)


def judge(model=None):
    return write("on-topic.yaml", ON_TOPIC + (f"model: {model}\n" if model else ""))


def report_usage(monkeypatch, sent, received):
    """The scripted model always reports 400 tokens in and 50 out."""
    monkeypatch.setattr("evalsmith.llm.client.tokens_of", lambda _: (sent, received))


def usd(model, sent=400, received=50):
    return price(model, Tokens(sent, received))
