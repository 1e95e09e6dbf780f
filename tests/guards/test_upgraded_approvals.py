"""An approval that format 1 stored carries over only if it was of the configuration beside it."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from support import only

from evalsmith.steps.state import State

ARCHIVE = Path(__file__).parents[1] / "stored" / "1-paused" / "samples.tar.xz"


@pytest.fixture
def stored():
    """As the release saved it, with both approvals given and the rule not yet written."""
    with tarfile.open(ARCHIVE) as archive:
        members = [each for each in archive if "code-cut-in-attach/" in each.name and each.name.endswith(".sqlite")]
        Path("saved.sqlite").write_bytes(archive.extractfile(only(members)).read())
    with closing(sqlite3.connect("saved.sqlite")) as database:
        checkpoint = database.execute("SELECT type, checkpoint FROM checkpoints").fetchone()
    values = JsonPlusSerializer().loads_typed(checkpoint)["channel_values"]
    return {field: value for field, value in values.items() if field in State.model_fields}


def approvals(stored):
    state = State.model_validate(stored)
    return state.work.approved_config, state.work.approved_rule


def test_approvals_that_match_are_carried_over(stored):
    plan = State.model_validate(stored).plan
    assert approvals(stored) == (plan.evaluator_fingerprint, plan.fingerprint)


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["work"]["draft"]["definition"].update(code="# other code"),
        lambda stored: stored["target"].update(id="another-project"),
        lambda stored: stored.update(dry_run=True),
        lambda stored: stored["work"].update(approved_config=None, approved_rule=None),
    ],
    ids=["code", "target", "dry run", "never approved"],
)
def test_another_evaluator_has_neither_approval(stored, change):
    change(stored)
    assert approvals(stored) == (None, None)


def test_another_rule_keeps_only_the_evaluators_approval(stored):
    config, _ = approvals(stored)
    stored["work"]["plan"]["sampling_rate"] = 1.0
    assert config and approvals(stored) == (config, None)
