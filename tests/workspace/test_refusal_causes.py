"""A refused query is blamed on its filter, or on the clock, only when that is the cause."""

from datetime import UTC, datetime, timedelta

import pytest
from support import NOT_EMPTY, write


@pytest.mark.parametrize("narrowing", [[], ["--filter", 'eq(status, "success")']])
def test_a_clock_that_is_ahead_is_named_and_the_filter_is_not(workspace, cli, monkeypatch, narrowing):
    class Ahead(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(days=15)

    for module in ("runs", "failures"):
        monkeypatch.setattr(f"evalsmith.workspace.{module}.datetime", Ahead)
    ran = cli("upload", write("e.py", NOT_EMPTY), "--project", "shop", "--sampling-rate", 1, "--yes", *narrowing)
    assert ran.code and "The clocks disagree" in ran.text
    assert "cannot read the filter" not in ran.text


def test_a_bad_filter_is_named_and_the_clock_is_not(workspace, cli):
    ran = cli("backtest", write("e.py", NOT_EMPTY), "--project", "shop", "--filter", "eq(nonsense, 1)")
    assert "cannot read the filter" in ran.text and "clocks" not in ran.text
