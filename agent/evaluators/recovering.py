"""The judge whose file gives exactly a prompt that LangSmith holds."""

import json
from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from ..common.records import Json, explain
from ..errors import BadInput
from .judge_prompt import LITERAL_BRACES, JudgePrompt
from .spec import Judge
from .units import unit_of
from .verbatim import bounds_of, score_settings_of

_MARKER = "\0"


def judge_of(name: str, prompt: JudgePrompt, settings: Json) -> Judge:
    """A plain rubric if evalsmith built the prompt, and otherwise the prompt verbatim. `settings` are other keys."""
    if not prompt.messages:
        raise BadInput("its prompt is missing, or has no text message")
    if not (score := score_settings_of(prompt.response_schema)):
        raise BadInput("its schema asks for no true or false, number or category")
    unit = unit_of(prompt.variables.values()).name
    fields = {"name": name, "unit": unit, "variables": prompt.variables} | score | settings
    with suppress(ValidationError):  # such as a name that evalsmith would never have given
        for judge in _plain_judges(prompt, fields | {"range": bounds_of(prompt.response_schema)}):
            if JudgePrompt.of(judge) == prompt:
                return judge
    try:
        return Judge.model_validate(fields | _verbatim_fields(prompt))
    except ValidationError as error:
        raise BadInput(explain(error)) from None


def _plain_judges(prompt: JudgePrompt, fields: Json) -> Iterator[Judge]:
    """What the rubric may have been. The system message holds it, with a tag for each placeholder."""
    blank = JudgePrompt.of(Judge.model_validate(fields | {"rubric": _MARKER}))
    before, _, after = blank.messages[0][1].partition(_MARKER)
    rubric = prompt.messages[0][1].removeprefix(before).removesuffix(after).replace(LITERAL_BRACES, "{{")
    # LangSmith keeps no order in a mapping, but the prompt shows what it was.
    data = prompt.messages[-1][1]
    variables = dict(sorted(prompt.variables.items(), key=lambda pair: data.find(f"<{pair[0]}>\n")))
    with_placeholders = rubric
    for variable in variables:
        with_placeholders = with_placeholders.replace(f"<{variable}>", f"{{{variable}}}")
    for text in (rubric, with_placeholders):
        yield Judge.model_validate(fields | {"rubric": text, "variables": variables})


def _verbatim_fields(prompt: JudgePrompt) -> Json:
    """The longest message is taken for the rubric."""
    messages = [{"role": role, "text": text} for role, text in prompt.messages]
    rubric = max(messages, key=lambda message: len(message["text"])).pop("text")
    schema = json.dumps(prompt.response_schema, indent=2, ensure_ascii=False)
    verbatim = {"messages": messages, "template_format": prompt.template_format, "response_schema": schema}
    return {"rubric": rubric, "verbatim": verbatim}
