"""An agent run on a dataset."""

from support import write

from .programs import ours, peer
from .timing import compare

SAME = (
    'def same(run, example):\n    return {"key": "same", "score": run.outputs["answer"] == example.outputs["answer"]}\n'
)


def experiment(server):
    write("agent.py", 'def run(inputs):\n    return {"answer": str(inputs["n"] + 1)}\n')
    for count, most in ((20, None), (1000, 1.1)):
        name = f"sums-{count}"
        examples = [{"inputs": {"n": n}, "outputs": {"answer": str(n + 1)}} for n in range(count)]
        dataset = server.store.add_dataset(name, examples)
        timed = ours("experiment", "agent:run", "--dataset", name, "--evaluator", write("same.py", SAME))
        compare(
            f"`experiment`, {count:,} examples", timed, "`evaluate`", peer("evaluate_dataset", name), most, repeats=5
        )
        baseline = next(key for key, row in server.store.projects.items() if row["reference_dataset_id"] == dataset)
        gated = ours(
            "experiment",
            "agent:run",
            "--dataset",
            name,
            "--evaluator",
            "same.py",
            "--min",
            "same=0.9",
            "--baseline",
            baseline,
        )
        compare(
            f"`experiment --min --baseline`, {count:,} examples", gated, "`evaluate`", peer("evaluate_dataset", name)
        )
