"""Runs that are still going."""

import pytest
from support import NOT_EMPTY, export, shop_runs, write

from evalsmith.traces.run import normalise

STARTED = {"id": "a", "start_time": "2027-01-01T09:00:00", "inputs": {"question": "Open today?"}}
END = {"end_time": "2027-01-01T09:00:02"}


@pytest.mark.parametrize(
    ("fields", "is_unfinished"),
    [
        ({}, True),
        ({"status": "PENDING"}, True),
        ({"status": "running"}, True),
        ({"end_time": None, "outputs": {}}, True),
        ({"end_time": "", "outputs": "", "error": "", "status": ""}, True),
        (END, False),
        (END | {"status": "pending"}, False),
        ({"status": "success"}, False),
        ({"status": "error"}, False),
        ({"error": "Timeout"}, False),
        ({"outputs": {"answer": ""}}, False),
        ({"outputs": {}}, False),
        ({"start_time": None}, False),
    ],
)
def test_which_runs_are_unfinished(fields, is_unfinished):
    assert normalise(STARTED | fields).get("pending", False) == is_unfinished


def test_a_backtest_leaves_them_out_and_counts_them(cli):
    ran = cli("backtest", write("mine.py", NOT_EMPTY), "--traces", export([*shop_runs(3), STARTED]), "--json")
    assert len(ran.json["results"]) == 3 and "Left out 1 unfinished run" in ran.out
