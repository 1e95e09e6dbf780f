"""What was backtested is what the workspace then scores."""

from collections import Counter

import pytest
from scores.test_categories import JAVASCRIPT, KIND
from scores.test_statistics import CHEAP
from support import only, shop_runs, write


def attached(workspace, cli, file):
    """The feedback on ten runs that arrive after the upload."""
    project = workspace.store.add_project("desk")

    def add_runs():
        workspace.store.add_runs(project, [run | {"total_tokens": 1000 * n} for n, run in enumerate(shop_runs(10))])

    add_runs()
    ran = cli("upload", file, "--project", "desk", "--sampling-rate", "1", "--yes")
    assert ran.code == 0, ran.text
    add_runs()
    workspace.store.score_new_runs()
    return workspace.store.feedback


@pytest.mark.parametrize(("name", "source"), [("kind.py", KIND), ("kind.js", JAVASCRIPT % 'text ? "reply" : "blank"')])
def test_categories_are_stored_as_values(workspace, cli, name, source):
    rows = attached(workspace, cli, write(name, source))
    stored = Counter((row["key"], row["score"], row["value"]) for row in rows)
    assert stored == {("kind", None, "reply"): 8, ("kind", None, "blank"): 2}


def test_a_rule_asks_for_the_statistics_that_its_code_reads(workspace, cli):
    rows = attached(workspace, cli, write("cheap.py", CHEAP))
    assert only(list(workspace.store.rules.values()))["include_extended_stats"]
    assert Counter(row["score"] for row in rows) == {1: 6, 0: 4}
