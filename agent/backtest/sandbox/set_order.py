"""Runs inside WebAssembly, after `guest.py`: gives an evaluator sets whose order can be changed.

Elsewhere the hash of a text, and so the order of a set, differs from one process to the next. Here it never does.
"""

import ast
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

POP_CHOICES = 8
"""Choosing among all the items would make emptying a large set very slow."""
_OPERATORS = ("__and__", "__or__", "__sub__", "__xor__", "__rand__", "__ror__", "__rsub__", "__rxor__")
_METHODS = ("copy", "difference", "intersection", "symmetric_difference", "union")


def makes_a_set(node: ast.AST) -> bool:
    """Without naming the type: with braces, or from the keys or items of a dict."""
    if isinstance(node, ast.BinOp):
        return _is_a_view(node.left) or _is_a_view(node.right)
    return isinstance(node, ast.Set | ast.SetComp)


def _is_a_view(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("keys", "items")


class _NamedSets(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.expr) and makes_a_set(node):
            return ast.copy_location(ast.Call(ast.Name("__reordered__", ast.Load()), [node], []), node)
        return node


class SetOrder:
    def __init__(self, source: str, file: str, lenient: Callable[..., Any]) -> None:
        """`lenient` makes a subclass that passes for its base."""
        module = ast.parse(source)
        _NamedSets().visit(module)
        self.code = compile(ast.fix_missing_locations(module), file, "exec")
        self._seed = 0.0
        self._types = {base: lenient(base, **self._members(base)) for base in (set, frozenset)}

    def names(self, seed: float) -> dict[str, Any]:
        """The globals with which `code` has the order that this seed gives."""
        self._seed = seed
        return {
            "set": self._types[set],
            "frozenset": self._types[frozenset],
            "hash": lambda value: hash((value, seed) if isinstance(value, str) else value),
            "__reordered__": self._reordered,
        }

    def _reordered(self, value: Any) -> Any:
        return self._types[type(value)](value) if type(value) in self._types else value

    def _rank(self, item: Any) -> int:
        return hash((item, self._seed)) if isinstance(item, str) else 0

    def _members(self, base: Any) -> dict[str, Any]:
        def keeping_the_type(method: Any) -> Any:
            return lambda *operands: self._reordered(method(*operands))

        def iterate(items: Any) -> Iterator[Any]:
            return iter(sorted(base.__iter__(items), key=self._rank))

        def show(items: Any) -> str:
            if not items:
                return repr(base())
            braces = "{" + ", ".join(map(repr, items)) + "}"
            return braces if base is set else f"frozenset({braces})"

        def pop(items: Any) -> Any:
            if not items:
                return base.pop(items)  # which raises the usual error
            item = min(islice(base.__iter__(items), POP_CHOICES), key=self._rank)
            items.remove(item)
            return item

        members = {name: keeping_the_type(getattr(base, name)) for name in _OPERATORS + _METHODS}
        members |= {"__iter__": iterate, "__repr__": show}
        return members | {"pop": pop} if base is set else members
