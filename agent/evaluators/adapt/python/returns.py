"""The keys and scores that a Python function returns, as far as its text tells."""

import ast
from dataclasses import dataclass, field

from ..choosing import FeedbackKeys
from ..protocol import CATEGORY, NOT_METRICS, RESULT_LIST
from .syntax import Function, string_in
from .values import CallScope, Expression, ValueFinder


@dataclass
class Returns:
    keys: FeedbackKeys = field(default_factory=FeedbackKeys)
    key_sites: list[ast.expr] = field(default_factory=list)
    """Each X in a returned `{"key": X}`."""
    scores: list[ast.expr] = field(default_factory=list)
    is_in_form: bool = True
    """Every return is a dict with a literal key and a score, so that it needs no wrapper."""
    gives_categories: bool = False
    label_sites: list[ast.expr] = field(default_factory=list)
    """Each X in a returned `{X: value}`."""

    @property
    def can_score(self) -> bool:
        return not all(map(_is_none, self.scores))


def returns_of(module: ast.Module, function: Function) -> Returns:
    finder, returns = ValueFinder(module), Returns()
    for value, scope in finder.returned(function, {}):
        if lists := _result_lists(value, scope, finder):
            _add_lists(returns, lists, finder)
        elif isinstance(value, ast.Dict):
            _add_dict(returns, _ReturnedDict(value, scope, finder), finder)
        else:  # a bare score, or something unknown
            returns.scores.append(value)
            returns.gives_categories |= _may_be_text(value, scope, finder)
            returns.is_in_form = False
    if not returns.keys.written:
        returns.is_in_form = False
    return returns


class _ReturnedDict:
    def __init__(self, node: ast.Dict, scope: CallScope, finder: ValueFinder) -> None:
        self._scope, self._finder = scope, finder
        self.labels: set[str | None] = set()
        self.key_sites: list[ast.expr] = []
        self.keys: list[ast.expr] = []
        self.scores: list[ast.expr] = []
        self.label_sites: list[ast.expr] = []
        self.is_keyed_by_metric = False
        self.gives_category = False
        has_key = "key" in map(string_in, node.keys)
        for label, value in zip(node.keys, node.values, strict=True):
            if label is None:  # `**more` is taken to hold the score
                self.labels.add("score")
                self.scores.append(node)
            else:
                self._add_item(label, value, has_key=has_key)

    def _add_item(self, label: ast.expr, value: ast.expr, *, has_key: bool) -> None:
        possible_labels = self._possible(label)
        name = string_in(possible_labels[0]) if len(possible_labels) == 1 else None
        self.labels.add(name)
        if name == "key":
            self.key_sites.append(value)
            self.keys += self._possible(value)
        elif name not in NOT_METRICS:
            scores = self._possible(value)
            self.scores += scores
            is_text = name != "score" and _may_be_text(value, self._scope, self._finder)
            is_category = name == CATEGORY and (is_text or (has_key and not any(map(_is_a_score, scores))))
            self.gives_category |= is_text or is_category
            if name != "score" and not has_key and not is_category:  # {"metric": value}
                self.is_keyed_by_metric = True
                self.label_sites.append(label)
                self.keys += possible_labels

    def _possible(self, node: ast.expr) -> list[ast.expr]:
        return [value.node for value in self._finder.values(node, self._scope)]


def _add_dict(returns: Returns, result: _ReturnedDict, finder: ValueFinder) -> None:
    returns.key_sites += result.key_sites
    returns.scores += result.scores
    returns.label_sites += result.label_sites
    returns.gives_categories |= result.gives_category
    written = [key for key in map(string_in, result.keys) if key is not None]
    if not all(map(_is_none, result.scores)):  # "not applicable" is no metric, whatever its key
        returns.keys.written.update(written)
    if not all(map(finder.is_constant, result.keys)):
        returns.keys.any_computed = True
    if result.is_keyed_by_metric:
        returns.keys.from_metric = True
    has_right_labels = {"key", "score"} <= result.labels and "reasoning" not in result.labels
    if not has_right_labels or len(written) < len(result.keys):
        returns.is_in_form = False


def _result_lists(value: ast.expr, scope: CallScope, finder: ValueFinder) -> list[Expression]:
    """The X of `{"results": X}`, where it is a list."""
    if not isinstance(value, ast.Dict) or list(map(string_in, value.keys)) != [RESULT_LIST]:
        return []
    return [each for each in finder.values(value.values[0], scope) if isinstance(each.node, ast.List | ast.ListComp)]


def _add_lists(returns: Returns, lists: list[Expression], finder: ValueFinder) -> None:
    returns.keys.any_computed = True
    returns.is_in_form = False
    for node, scope in lists:
        returns.scores.append(node)
        for item in node.elts if isinstance(node, ast.List) else []:
            if isinstance(item, ast.Dict):
                _add_dict(returns, _ReturnedDict(item, scope, finder), finder)


def _may_be_text(node: ast.expr, scope: CallScope, finder: ValueFinder) -> bool:
    """A string, or an item of a table of strings."""
    for value, its_scope in finder.values(node, scope):
        match value:
            case ast.Constant(value=str()) | ast.Call(func=ast.Name(id="str") | ast.Attribute(attr="lower" | "upper")):
                return True
            case ast.Subscript(value=table) | ast.Call(func=ast.Attribute(value=table, attr="get")):
                if any(_holds_only_text(each.node) for each in finder.values(table, its_scope)):
                    return True
    return False


def _holds_only_text(table: ast.expr) -> bool:
    items: list[ast.expr] = []
    if isinstance(table, ast.Dict):
        items = table.values
    elif isinstance(table, ast.List | ast.Tuple):
        items = table.elts
    return bool(items) and all(string_in(item) is not None for item in items)


def _is_a_score(node: ast.expr) -> bool:
    """Plainly a boolean or a number."""
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    return isinstance(node, ast.Compare | ast.UnaryOp)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
