"""Ranking: a score for each row, which orders the rows of its query."""

import ast
from array import array
from collections import Counter

from autocodabench.compiler.facts import Doubt, Facts
from autocodabench.compiler.kinds.protocol import TaskKind
from autocodabench.compiler.sets import Sets
from autocodabench.core.errors import InputError
from autocodabench.core.syntax import parse_expression
from autocodabench.spec.expressions import calls_in
from autocodabench.spec.model import Spec

# These take a matrix, with a row for each query.
_TAKE_MATRICES = (
    "ndcg_score",
    "dcg_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "coverage_error",
)


class Ranking(TaskKind):
    """Each metric sees one query at a time."""

    def arrange(self, spec: Spec, facts: Facts, sets: Sets) -> list[Doubt]:
        """The rows of a query stay together, and both they and the queries are shuffled."""
        sets.shuffle_tests()
        for number in range(1, len(sets.parts)):
            places: dict[object, int] = {}
            queries = [places.setdefault(row.key, len(places)) for row in sets.rows(number)]
            if max(Counter(queries).values()) < 2:
                raise InputError(f"No query of the {sets.names[number]} set has two rows to rank. Check data.group.")
            order = sorted(range(len(queries)), key=queries.__getitem__)
            sets.parts[number] = array("q", map(sets.parts[number].__getitem__, order))
        return []

    def formula(self, call: str, facts: Facts, positive: int | str | None, said: list[str]) -> str:
        node = parse_expression(call)
        for name in ast.walk(node):
            if isinstance(name, ast.Name) and name.id == "y_score":
                name.id = "y_pred"
        for function, inner in calls_in(node):
            if function in _TAKE_MATRICES:
                inner.args = list(map(_as_matrix, inner.args))
                for keyword in inner.keywords:
                    keyword.value = _as_matrix(keyword.value)
        return ast.unparse(node)

    def scored_within(self, spec: Spec) -> str | None:
        return spec.data.group


def _as_matrix(argument: ast.expr) -> ast.expr:
    is_of_rows = any(isinstance(each, ast.Name) and each.id in ("y_true", "y_pred") for each in ast.walk(argument))
    return ast.List([argument]) if is_of_rows and not isinstance(argument, ast.List) else argument
