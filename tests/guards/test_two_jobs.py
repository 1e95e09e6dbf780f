"""Two jobs, from separate checkouts, that reach each create at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import NOT_EMPTY, ON_TOPIC, only, spawn, write


def race(workspace, versions, meeting_at=("/evaluators", "/rules")):
    barriers = {path: threading.Barrier(2, timeout=60) for path in meeting_at}

    def intercept(request, serve):
        for path, barrier in barriers.items():
            if request.method == "POST" and request.path.endswith(path):
                barrier.wait()
        return serve()

    workspace.intercept = intercept
    for folder, (file, text, rate) in zip("ab", versions, strict=True):
        write(f"{folder}/evaluators/{file}", text)
        write(f"{folder}/evaluators/rules.yaml", f"- {{file: {file}, project: shop, sampling_rate: {rate}}}")
    with ThreadPoolExecutor() as pool:
        jobs = list(pool.map(lambda folder: spawn("apply", "evaluators", "--yes", cwd=folder), "ab"))
    rule = only(workspace.store.rules)
    assert (rule["evaluator_id"], rule["is_enabled"]) == (only(workspace.store.evaluators)["id"], True)
    return sorted(jobs)


@pytest.mark.parametrize("version", [("mine.py", NOT_EMPTY, 0.5), ("mine.yaml", ON_TOPIC, 0.5)], ids=["code", "judge"])
def test_both_succeed_and_leave_one_evaluator_and_one_rule(workspace, version):
    assert [job.code for job in race(workspace, [version, version])] == [0, 0]


def test_with_different_code_the_later_one_yields(workspace):
    versions = [("mine.py", text, 0.5) for text in (NOT_EMPTY, NOT_EMPTY.replace("checked", "looked"))]
    first, second = race(workspace, versions, meeting_at=["/evaluators"])
    assert (first.code, second.code) == (0, 2) and "Another job" in second.err


def test_with_different_rates_the_later_one_yields_and_the_rule_stays_on(workspace):
    first, second = race(workspace, [("mine.py", NOT_EMPTY, rate) for rate in (0.5, 0.1)])
    assert (first.code, second.code) == (0, 2) and "Another job" in second.err
