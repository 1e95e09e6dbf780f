"""YAML as people write it: a value stays the text that they typed, unless it is plainly something else."""

import re
from pathlib import Path
from typing import Any

import yaml

from ..errors import BadInput

FORMAT = 1
FORMAT_LINE = f"# evalsmith format {FORMAT}\n"
MAX_VALUES = 200_000
"""Counted with every `*alias` written out, since a few lines of them can stand for billions."""

_FORMAT_LINE = re.compile(r"\s*# evalsmith format (?P<number>\S+)")
_TAG = "tag:yaml.org,2002:"
_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
_EXPONENT = r"[eE][-+][0-9]{1,2}"
# JSON's types only: `no`, `010`, `12:30` and `2024-01-01` are text.
_TYPES = {
    "bool": re.compile(r"(?:true|True|TRUE|false|False|FALSE)$"),
    "int": re.compile(rf"{_WHOLE}$"),
    "float": re.compile(rf"{_WHOLE}(?:\.[0-9]+(?:{_EXPONENT})?|{_EXPONENT})$"),
}
_HASH_IN_TEXT = re.compile(r" #\w")


class _Refusal(yaml.MarkedYAMLError):
    """Its problem already says what to do."""

    def __init__(self, problem: str, node: yaml.Node) -> None:
        super().__init__(problem=problem, problem_mark=node.start_mark)


class _Loader(yaml.BaseLoader):
    """Guesses no types, and refuses what would silently lose a value."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        node = super().compose_node(parent, index)
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [value for _, value in node.value]
            _refuse_repeated_keys(node)
        if node not in self._sizes:
            self._sizes[node] = 1 + sum(self._sizes.get(child, 0) for child in children)
        if self._sizes[node] > MAX_VALUES:
            raise _Refusal(f"it holds over {MAX_VALUES:,} values. Use fewer, or fewer *aliases", node)
        return node

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null")
        return None if is_null else super().construct_scalar(node)


class _TypedLoader(_Loader):
    """For data: it has numbers, true and false, and `<<: *anchor`."""

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        if node.style is None and _HASH_IN_TEXT.match(self.text, node.end_mark.index):
            raise _Refusal("a # would cut this value short. Quote the value, or put a space after the #", node)
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        merged, own = {}, {}
        for key, value_node in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _Refusal("a key must be text. Quote any value that begins with { or [", key)
            value = self.construct_object(value_node, deep=True)
            if key.value != "<<" or key.style:
                own[key.value] = value
            elif isinstance(value, dict):
                merged = value
            else:
                raise _Refusal("<< takes one *alias of a mapping", value_node)
        return merged | own

    def construct_typed(self, node: yaml.ScalarNode) -> Any:
        self.construct_scalar(node)
        kind = node.tag.removeprefix(_TAG)
        if not _TYPES[kind].match(str(node.value)):
            raise _Refusal(f"this is no {kind}. Remove the !!{kind}", node)
        if kind == "bool":
            return node.value.lower() == "true"
        return int(node.value) if kind == "int" else float(node.value)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        if re.search("[\x85\u2028\u2029]", text):  # YAML takes these for line breaks unless they are escaped
            style = '"'
        return self.represent_scalar(f"{_TAG}str", text, style=style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
for _kind, _pattern in _TYPES.items():
    _TypedLoader.add_implicit_resolver(_TAG + _kind, _pattern, None)
    _TypedLoader.add_constructor(_TAG + _kind, _TypedLoader.construct_typed)
    _Dumper.add_implicit_resolver(_TAG + _kind, _pattern, None)  # so that text which looks like one is quoted


def parse(text: str, origin: Path | str, *, typed: bool = False, item: str | None = None) -> Any:
    """`item` is what the entries of a list are called, so that an error can give the entry's number."""
    stated = _FORMAT_LINE.match(text)
    if stated and stated["number"] != str(FORMAT):
        raise BadInput(f"{origin} was written by a newer evalsmith. Upgrade to read it.")
    try:
        return yaml.load(text, _TypedLoader if typed else _Loader)
    except yaml.MarkedYAMLError as error:
        where = _where(text, error.problem_mark.line, item) if error.problem_mark else ""
        raise BadInput(f"{origin}{where}: {error.problem}.{_advice(error)}") from None
    except (yaml.YAMLError, RecursionError):
        raise BadInput(f"{origin} is not YAML text, or is nested too deeply.") from None


def dump(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise _Refusal(f"the key {key.value} is given twice. Remove one, or begin a new entry with -", key)
            seen.add(key.value)


def _advice(error: yaml.MarkedYAMLError) -> str:
    problem = str(error.problem)
    if isinstance(error, _Refusal):
        return ""
    if "alias" in problem or "recursive" in problem:
        return " An *alias must come after the whole of its &anchor. Quote any text that begins with *."
    if "another document" in problem:
        return " Remove the --- line."
    return " Indent with spaces, and quote any value that holds a colon or a #."


def _where(text: str, line: int, item: str | None) -> str:
    lines = text.split("\n")[: line + 1]
    indents = [each.index("-") for each in lines if re.match(r" *-(\s|$)", each)]
    entry = f", {item} {indents.count(indents[0])}" if item and indents else ""
    return f"{entry}, line {line + 1}"
