"""Gives a Python file a `perform_eval` that returns one named metric, changing as little of it as it can."""

import ast
import re
from collections.abc import Iterator

from ..rewriting import (
    MAX_BLANKED_LINES,
    NOT_METRICS,
    WRAPPER_NOTE,
    Adapted,
    Edit,
    Namer,
    choose_function,
    edited,
    literal,
    replaced,
    unused_name,
)
from .bundle import bundle, globals_used, imported_name, is_script_only, lines_of, needed, parse, span
from .returns import Function, functions_in, parameters_of, returns_of
from .static import ENTRY, signature_problem

_ARGUMENTS = {
    "run": "run",
    "example": "example",
    "inputs": '(example or run).get("inputs") or {}',
    "outputs": 'run.get("outputs") or {}',
    "reference_outputs": 'example.get("outputs") or {}',
    "attachments": 'run.get("attachments") or {}',
}
"""The parameters that a local `evaluate()` fills by name."""

_RECORD_FIELDS = {"inputs", "outputs", "error", "child_runs", "metadata", "run_type", "tags"}
_RECORD_CLASS = '''class {name}:
    """Lets `run.outputs` work on the dict that LangSmith passes."""

    def __init__(self, fields):
        self._fields, self.get = fields, fields.get

    def __getattr__(self, name):
        return self.get(name)

    def __getitem__(self, name):
        return self._fields[name]
'''
_ONE_METRIC = """    if not isinstance(result, dict):
        result = {{"score": result}}
    metrics = [name for name in result if name not in ({not_metrics})]
    if len(metrics) > 1:
        raise ValueError(f"an evaluator returns one metric, not several: {{metrics}}")
    comment = result.get("comment") or result.get("reasoning") or ""
    return {{"key": {key}, "score": result[metrics[0]] if metrics else None, "comment": comment}}
"""


def function_names(source: str) -> list[str]:
    """The functions that look like evaluators: public, taking a run or its parts, and no other's helper."""
    functions = functions_in(parse(source))
    if ENTRY in functions:
        return [ENTRY]
    public = {n: node for n, node in functions.items() if not n.startswith(("_", "test_")) and _all_parameters(node)}
    likely = {n: node for n, node in public.items() if _all_parameters(node)[0] in _ARGUMENTS} or public
    helpers = {used for name, node in likely.items() for used in globals_used(node) if used != name}
    return [name for name in likely if name not in helpers]


def adapt_python(source: str, wanted: str | None, name_for: Namer, *, for_dataset: bool) -> Adapted:
    entry = choose_function(wanted, list(functions_in(parse(source))), function_names(source))
    standalone = edited(source, _without_langsmith(source, entry))
    source = _pruned(standalone, entry) if wanted or entry != ENTRY or standalone != source else source
    module = parse(source)
    function = functions_in(module)[entry]
    returns = returns_of(module, function)
    has_one_key = len(returns.keys) <= 1 and not returns.key_is_computed
    name = name_for(next(iter(returns.keys if has_one_key else ()), None if entry == ENTRY else entry))
    if entry == ENTRY:
        lacks_example = for_dataset and len(parameters_of(function)) == 1 and not function.args.vararg
        # Faults are left as they are, for the checks to name.
        if not has_one_key or (signature_problem(function, for_dataset=for_dataset) and not lacks_example):
            return Adapted(name, source)
        if returns.in_form and not lacks_example:
            renames = [replaced(source, site, literal(name)) for site in returns.key_sites if returns.keys != {name}]
            return Adapted(name, edited(source, renames))
    return Adapted(name, _wrapped(source, module, function, name if has_one_key else None), returns.keyed_by_metric)


def _wrapped(source: str, module: ast.Module, function: Function, key: str | None) -> str:
    inner = unused_name("_evaluate", source)
    edits = [
        replaced(source, node, inner) for node in ast.walk(module) if isinstance(node, ast.Name) and node.id == ENTRY
    ]
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == ENTRY:
            start = replaced(source, node, "").start
            start = source.encode().index(ENTRY.encode(), start)
            edits.append(Edit(start, start + len(ENTRY), inner))
    reads_attributes = any(isinstance(node, ast.Attribute) and node.attr in _RECORD_FIELDS for node in ast.walk(module))
    record = unused_name("_Record", source) if reads_attributes and function.name != ENTRY else None
    arguments = _arguments(function, record)
    example = "example" if _ARGUMENTS["reference_outputs"] in "".join(arguments) else "example=None"
    call = f"{inner if function.name == ENTRY else function.name}({', '.join(arguments)})"
    is_async = isinstance(function, ast.AsyncFunctionDef)
    wrapper = f'{"async " * is_async}def {ENTRY}(run, {example}):\n    """{WRAPPER_NOTE}"""\n'
    wrapper += f"    result = {'await ' * is_async}{call}\n"
    not_metrics = ", ".join(map(literal, NOT_METRICS))
    wrapper += _ONE_METRIC.format(key=literal(key), not_metrics=not_metrics) if key else "    return result\n"
    record_class = [_RECORD_CLASS.format(name=record)] if record and record in call else []
    return "\n\n".join([edited(source, edits).rstrip() + "\n", *record_class, wrapper])


def _arguments(function: Function, record: str | None) -> list[str]:
    values = _ARGUMENTS | ({"run": f"{record}(run)", "example": f"example and {record}(example)"} if record else {})
    parameters = parameters_of(function)
    required = [name for name in parameters if parameters[name]]
    if function.name == ENTRY or not set(required) <= set(values) or not set(_all_parameters(function)) & set(values):
        count = 2 if function.args.vararg else len(parameters if function.name == ENTRY else required)
        return [values["run"], values["example"]][: count or 1]
    optional = [name for name in _all_parameters(function) if name in values and name not in required]
    defaults = dict(
        zip((argument.arg for argument in function.args.kwonlyargs), function.args.kw_defaults, strict=True)
    )
    if "reference_outputs" in optional and defaults.get("reference_outputs", True):
        values["reference_outputs"] = '(example or {}).get("outputs")'
    return [values[name] for name in required] + [f"{name}={values[name]}" for name in optional]


def _all_parameters(function: Function) -> list[str]:
    return [*parameters_of(function), *(argument.arg for argument in function.args.kwonlyargs)]


def _without_langsmith(source: str, entry: str) -> Iterator[Edit]:
    """Undoes what only a local `evaluate()` has use for: its types, its decorators and an idle `async`."""
    module = parse(source)
    imports = [
        imported_name(alias)
        for statement in module.body
        for node in (ast.walk(statement) if is_script_only(statement) else [statement])
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] == "langsmith" or node is not statement
    ]

    def is_foreign(node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) and part.id in imports for part in ast.walk(node))

    for node in ast.walk(module):
        if (annotation := getattr(node, "annotation", None) or getattr(node, "returns", None)) and is_foreign(
            annotation
        ):
            yield replaced(source, annotation, literal(ast.unparse(annotation)))
        for decorator in filter(is_foreign, getattr(node, "decorator_list", [])):
            start, end, _ = replaced(source, decorator, "")
            yield Edit(source.encode().rindex(b"@", 0, start), end)
        if isinstance(node, ast.Call) and is_foreign(node.func) and ast.unparse(node.func).endswith("EvaluationResult"):
            yield replaced(source, node.func, "dict")
    function = functions_in(module)[entry]
    awaits = any(isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) for node in ast.walk(function))
    if isinstance(function, ast.AsyncFunctionDef) and entry != ENTRY and not awaits:
        start = replaced(source, function, "").start
        yield Edit(start, source.encode().index(b"def", start))


def _pruned(source: str, entry: str) -> str:
    module, lines = parse(source), lines_of(source)
    kept, names = needed(module, entry)
    dropped = [node for node in module.body[bool(ast.get_docstring(module)) :] if node not in kept]
    blanked = {index for node in dropped for index in span(node, lines)}
    above = sum(index < kept[-1].lineno for index in blanked)
    if above > MAX_BLANKED_LINES or any(node.col_offset for node in module.body):
        return bundle(source, entry)
    for node in kept:
        if isinstance(node, ast.Import) and any(imported_name(alias) not in names for alias in node.names):
            blanked.update(range(node.lineno, node.end_lineno or 0))
            lines[node.lineno - 1] = ast.unparse(ast.Import([a for a in node.names if imported_name(a) in names]))
    text = "\n".join("" if index in blanked else line for index, line in enumerate(lines))
    return source if text == re.sub(r"\r\n?", "\n", source) else text.rstrip() + "\n"
