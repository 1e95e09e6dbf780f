"""Writes a `performEval` that calls the user's function and returns its result as one named metric."""

import re
from typing import TYPE_CHECKING

from ..edits import Edit, edited, literal, unused_name
from ..own_text import SPARE_NAME
from ..protocol import NOT_METRICS, WRAPPER_NOTE
from .syntax import ENTRY_POINT, functions_in, is_async, of_type, parameters_of, replaced, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TAKES_NAMED_ARGUMENTS = re.compile(
    r"""
    \( \s* \{ [^}]*                             # the first parameter is destructured,
    \b (run | example | referenceOutputs) \b    # and names what a run itself does not have
    """,
    re.VERBOSE,
)
_NAMED_ARGUMENTS = (
    "{ run, example, inputs: run.inputs, outputs: run.outputs ?? {}, referenceOutputs: example?.outputs }"
)
"""What a local `evaluate()` passes."""

_WRAPPER = """// {note}
{define} performEval(run, example) {{
  const result = {call};
{ending}}}
"""
_RETURN_AS_IT_IS = "  return result;\n"
_FIND_ONE_METRIC = """\
  const entries = typeof result === "object" && result !== null ? result : {{ score: result }};
  const metrics = Object.keys(entries).filter((name) => ![{not_metrics}].includes(name));
  if (metrics.length > 1) throw new Error(`an evaluator returns one metric, not several: ${{metrics}}`);
"""
_RETURN_A_SCORE = """\
  return {{ key: {key}, score: entries[metrics[0]] ?? null, comment: entries.comment ?? entries.reasoning ?? "" }};
"""
# The one shape in which LangSmith is known to have stored a category that code returned.
_RETURN_A_CATEGORY = """\
  return {{ {key}: entries[metrics[0]] ?? null, comment: entries.comment ?? entries.reasoning ?? "" }};
"""


def wrapped(source: str, program: "Node", function_name: str, key: str | None, *, is_category: bool) -> str:
    """With no key, the result is passed on as it is."""
    function = functions_in(program)[function_name]
    spare_name = unused_name(SPARE_NAME, source)
    # The file's own `performEval` makes way for the wrapper.
    edits = [replaced(node, spare_name) for node in of_type(program, "identifier") if text_of(node) == ENTRY_POINT]
    if function_name == ENTRY_POINT:
        call = f"{spare_name}(run, example)"
    elif _TAKES_NAMED_ARGUMENTS.match(text_of(parameters_of(function))):
        call = f"{function_name}({_NAMED_ARGUMENTS})"
    else:
        call = f"{function_name}(run, example)"
    define = "function"
    if is_async(function):
        if function_name == ENTRY_POINT or of_type(function, "await"):
            define, call = "async function", f"await {call}"  # for the checks to name
        else:
            edits.append(Edit(function.start_byte, function.children[1].start_byte))  # drops an idle `async`
    wrapper = _WRAPPER.format(note=WRAPPER_NOTE, define=define, call=call, ending=_ending(key, is_category))
    return f"{edited(source, edits).rstrip()}\n\n{wrapper}"


def _ending(key: str | None, is_category: bool) -> str:
    if key is None:
        return _RETURN_AS_IT_IS
    template = _FIND_ONE_METRIC + (_RETURN_A_CATEGORY if is_category else _RETURN_A_SCORE)
    return template.format(key=literal(key), not_metrics=", ".join(map(literal, NOT_METRICS)))
