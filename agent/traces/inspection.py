"""Counts runs, sorts a sample of them into groups, and profiles and scans each group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import is_
from typing import Any

from ..common.display import counted
from .filter_writing import name_is
from .masking import mask, masked_field, preview
from .reading.children import delegates
from .reading.kinds import is_resume
from .reading.reader import Reader
from .reading.roles import Reading
from .records import FieldProfile, Group, Inspection, Run, ToolCount
from .sample import SAMPLE_SIZE as SAMPLE_SIZE
from .sample import in_batches, sample_of
from .scan import Checks, Flagged, children_read, findings_in, scan
from .stop_reasons import says_why_it_stopped
from .thread_count import threads_in

MAX_NAMED_GROUPS = 12
MAX_FIELDS = 40
FIELD_EXAMPLE_LENGTH = 80
RUN_EXAMPLE_LENGTH = 400

_TYPES = {str: "text", bool: "bool", int: "number", float: "number", list: "list", dict: "object", type(None): "null"}


class ScannedRuns(list[Run]):
    """With the reader of each group, so that whoever goes on to read them need not find the roles again."""

    def __init__(self, runs: Iterable[Run], readers: Sequence[Reader]) -> None:
        super().__init__(runs)
        self.readers = readers


def reader_for(runs: Sequence[Run], scanned: Sequence[Run]) -> Reader:
    """The scan's own, if these are just the runs of one of its groups."""
    for reader in scanned.readers if isinstance(scanned, ScannedRuns) else ():
        if len(reader.runs) == len(runs) and all(map(is_, reader.runs, runs)):
            return reader
    return Reader(runs)


def survey_runs(runs: Iterable[Run], checks: Checks) -> tuple[Inspection, ScannedRuns]:
    """Also returns the runs that were scanned. The catalogue's `inspect_runs` supplies the checks."""
    total, sample = sample_of(runs)
    parts = _split(sample)
    one_name = len({run["name"] for run in sample}) == 1
    groups, all_flagged, readers = [], [], []
    for members, input_keys in parts:
        reader = Reader(members)
        flagged = scan(reader, checks)
        groups.append(_group(reader, input_keys, flagged, alone=one_name))
        all_flagged += flagged
        readers.append(reader)
    threads = groups[0].threads if len(groups) == 1 else threads_in(sample)
    inspection = Inspection(
        root_runs=total,
        scanned=len(sample),
        groups=groups,
        findings=findings_in(all_flagged, sample),
        tools=groups[0].tools if len(groups) == 1 else tools_in(each for one in readers for each in one.readings),
        threads=threads.count if threads else 0,
        notes=[*_hidden(sample), *_children_unread(sample)],
    )
    return inspection, ScannedRuns(sample, readers)


def readers_of(runs: Iterable[Run]) -> Iterator[Reader]:
    """Every run in its group, largest group first. A long source is taken in batches, and never held whole."""
    for batch in in_batches(runs):
        yield from readers_of_batch(batch)


def readers_of_batch(runs: Sequence[Run]) -> list[Reader]:
    return [Reader(members) for members, _ in _split(runs)]


def tools_in(readings: Iterable[Reading]) -> list[ToolCount]:
    """Most called first."""
    calls: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    earlier: Counter[str] = Counter()
    for reading in readings:
        earlier.update(call["name"] for call in reading.earlier_calls)
        for call in reading.calls:
            calls[call["name"]] += 1
            failed[call["name"]] += bool(call["failed"])
    names = dict.fromkeys(name for name, _ in [*calls.most_common(), *earlier.most_common()])
    return [ToolCount(name=mask(name), calls=calls[name], failed=failed[name], earlier=earlier[name]) for name in names]


def runs_of(group: Group, runs: Iterable[Run]) -> list[Run]:
    names, keys = set(group.names), set(group.input_keys)
    return [run for run in runs if mask(run["name"]) in names and (not keys or keys & set(map(mask, _input_keys(run))))]


def runs_scored_with(group: Group, runs: Iterable[Run]) -> list[Run]:
    """Its own, and the others that a rule's filter cannot tell from them."""
    return [run for run in runs if not group.filter or run["name"] in group.names]


def needs_children(roots: Iterable[Run]) -> bool:
    """Whether some application's roots leave out what its children may show. A model call has none to fetch."""
    chains = [run for run in roots if run["run_type"] != "llm"]
    return not all(_roots_show_enough(members) for members, _ in _split(chains))


def _roots_show_enough(runs: Sequence[Run]) -> bool:
    """Why the model stopped, and either tool calls or context. An agent that was handed the work may show none."""
    if not any(says_why_it_stopped(run["outputs"]) for run in runs):
        return False
    readings = Reader(runs).readings
    if any(delegates(reading.own_calls) for reading in readings):
        return False
    return any(reading.own_calls or reading.places("context") for reading in readings)


def _split(runs: Sequence[Run]) -> list[tuple[list[Run], list[str]]]:
    """By name, then by shape, largest first. Where names abound they hold ids, and the rare ones are pooled."""
    names = Counter(run["name"] for run in runs)
    common = {
        name for name, count in names.most_common(MAX_NAMED_GROUPS) if count > 1 or len(names) <= MAX_NAMED_GROUPS
    }
    by_name: dict[str | None, list[Run]] = defaultdict(list)
    for run in runs:
        by_name[run["name"] if run["name"] in common else None].append(run)
    return sorted((part for named in by_name.values() for part in _shapes(named)), key=lambda part: -len(part[0]))


def _shapes(runs: list[Run]) -> list[tuple[list[Run], list[str]]]:
    """Runs are of one shape when they share an input. Resumes and those with none go with the most usual shape."""
    shapes: list[set[str]] = []
    usual_keys = Counter(frozenset(_input_keys(run)) for run in runs)
    del usual_keys[frozenset({""})]
    for keys, _ in usual_keys.most_common():
        joined = set(keys).union(*(shape for shape in shapes if shape & keys))
        shapes = [*(shape for shape in shapes if not shape & keys), joined]
    if not 1 < len(shapes) <= MAX_NAMED_GROUPS:
        return [(runs, [])]
    most_usual = max(shapes, key=lambda shape: sum(count for keys, count in usual_keys.items() if shape & keys))
    most_usual.add("")
    return [([run for run in runs if shape & _input_keys(run)], sorted(shape)) for shape in shapes]


def _input_keys(run: Run) -> set[str]:
    return set(run["inputs"]) if run["inputs"] and not is_resume(run["inputs"]) else {""}


def _group(reader: Reader, input_keys: list[str], flagged: list[Flagged], *, alone: bool) -> Group:
    runs, readings = reader.runs, reader.readings
    names = [name for name, _ in Counter(run["name"] for run in runs).most_common()]
    safe_names = [mask(name) for name in names]
    label = names[0]
    if len(names) > 1:
        label += f" and {counted(len(names) - 1, 'other name')}"
    if input_keys:
        label += f" ({', '.join(filter(None, input_keys))})"
    filterable = not alone and len(names) == 1 and safe_names == names
    example = next((reading.run for reading in readings if reading.answer), runs[0])
    return Group(
        label=preview(label, FIELD_EXAMPLE_LENGTH),
        names=list(dict.fromkeys(safe_names)),
        run_types=sorted({run["run_type"] for run in runs}),
        filter=name_is(names[0]) if filterable else None,
        input_keys=[mask(key) for key in input_keys],
        count=len(runs),
        layout=reader.layout,
        fields=[profile for side in ("inputs", "outputs") for profile in _profiles(runs, side)],
        example_input=preview(example["inputs"], RUN_EXAMPLE_LENGTH),
        example_output=preview(example["outputs"], RUN_EXAMPLE_LENGTH),
        findings=findings_in(flagged, runs),
        tools=tools_in(readings),
        threads=threads_in(runs),
        children_read=children_read(runs),
    )


def _profiles(runs: Sequence[Run], side: str) -> list[FieldProfile]:
    """The most frequent fields, and the fields of those that are objects."""
    seen: dict[str, list[Any]] = defaultdict(list)
    for run in runs:
        for key, value in (run[side] or {}).items():
            seen[f"{side}.{key}"].append(value)
            for inner, item in value.items() if isinstance(value, dict) else ():
                seen[f"{side}.{key}.{inner}"].append(item)
    kept = set(sorted(seen, key=lambda path: (path.count("."), -len(seen[path])))[:MAX_FIELDS])
    return [
        FieldProfile(
            path=preview(path, FIELD_EXAMPLE_LENGTH),
            present=len(values),
            types=[name for name, _ in Counter(_TYPES.get(type(value), "other") for value in values).most_common()],
            example=preview(masked_field(path, next(filter(None, values), values[0])), FIELD_EXAMPLE_LENGTH),
        )
        for path, values in seen.items()
        if path in kept
    ]


def _hidden(runs: Sequence[Run]) -> Iterator[str]:
    finished = [run for run in runs if not run["error"] and not run.get("pending")]
    for side in ("inputs", "outputs"):
        if not finished or any(run[side] for run in finished):
            continue
        if all(run["name"] == "example" and "reference_outputs" in run for run in finished):
            yield f"No example has {side}, so an evaluator has none to read."
        else:
            yield (
                f"No run has {side}. They are probably hidden by the tracing settings (LANGSMITH_HIDE_{side.upper()} "
                f"or hide_{side}), or were left out of the export."
            )


def _children_unread(runs: Sequence[Run]) -> Iterator[str]:
    read = children_read(runs)
    if read is not None:
        yield (
            f"Child runs were read for {read:,} of the {len(runs):,} runs scanned. Tool calls, errors and cut-offs "
            "that only a child run shows are counted on those alone."
        )
