"""The commands that manage a workspace's evaluators."""

import shutil

from support import NOT_EMPTY, multiply, write

from .programs import beside_import, ours, peer
from .timing import compare, in_turn


def manage(server):
    upload = ours(
        "upload", write("checks/mine.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--replace", "-y"
    )
    write("checks/rules.yaml", "- {file: mine.py, project: shop, sampling_rate: 0.5}")
    delete = ours("delete", "not-empty", "--yes")
    beside_import("`upload`, then `delete`", in_turn(upload, delete))
    upload()
    beside_import("`apply --dry-run`", ours("apply", "checks", "--dry-run"))
    beside_import("`apply --check`, 1 rule", ours("apply", "checks", "--check", exits=1))
    compare("`pull`, 1 evaluator", pull_afresh, "the SDK's two lists", peer("list_with_sdk"))
    multiply(server.store, 499)
    compare("`list`, 500 evaluators", ours("list"), "the SDK's two lists", peer("list_with_sdk"))
    server.requests.clear()
    ours("list")()
    assert len(server.requests) == 10
    compare("`pull`, 500 evaluators", pull_afresh, "the SDK's two lists", peer("list_with_sdk"), repeats=1)
    check = ours("apply", "pulled", "--check")
    compare("`apply --check`, 500 rules", check, "the SDK's two lists", peer("list_with_sdk"), repeats=1)
    server.store.rules.clear()


def pull_afresh():
    shutil.rmtree("pulled", ignore_errors=True)
    return ours("pull", "pulled", "--yes")()
