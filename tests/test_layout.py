"""Rules about the source as a whole."""

import ast
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_class_name_has_one_meaning():
    modules = [ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "agent").rglob("*.py")]
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_a_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    folders = [path.parent.relative_to(ROOT / "agent") for path in (ROOT / "agent").rglob("__init__.py")]
    assert {".".join(("evalsmith", *folder.parts)) for folder in folders} <= set(listed)
