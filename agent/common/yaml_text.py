"""YAML as people write it: every value stays the text that they typed."""

from pathlib import Path
from typing import Any

import yaml

from ..errors import BadInput

FORMAT_LINE = "# evalsmith format 1\n"


class _Loader(yaml.BaseLoader):
    """Guesses no types, so `no`, `010` and `2024-01-01` stay text, and refuses what would silently lose a value."""

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.MappingNode):
            keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
            if len(set(keys)) < len(keys):
                twice = next(key for key in keys if keys.count(key) > 1)
                raise yaml.MarkedYAMLError(problem=f"the key {twice} is given twice", problem_mark=node.start_mark)
        return node

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null")
        return None if is_null else super().construct_scalar(node)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def parse(text: str, origin: Path | str) -> Any:
    if text.startswith(FORMAT_LINE[:-2]) and not text.startswith(FORMAT_LINE):
        raise BadInput(f"{origin} was written by a newer evalsmith. Upgrade to read it.")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{origin}{line}: {error.problem}. Quote any value that holds a colon or a #.") from None
    except (yaml.YAMLError, RecursionError):
        raise BadInput(f"{origin} is not YAML text, or is nested too deeply.") from None


def dump(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
