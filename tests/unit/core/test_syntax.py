import ast
import gc

import pytest

from autocodabench.core.syntax import parse_expression, parse_quietly


@pytest.mark.parametrize("parse", [parse_quietly, parse_expression])
def test_parsing_survives_another_parse_in_its_midst(parse):
    """A garbage collection is where another thread gets its turn."""
    turns = [1]

    def parse_meanwhile(phase, info):
        if turns and turns.pop():
            ast.parse("x")

    gc.collect()
    gc.callbacks.append(parse_meanwhile)
    try:
        tree = parse("f(1), " * 2000)
    finally:
        gc.callbacks.remove(parse_meanwhile)
    assert sum(isinstance(node, ast.Call) for node in ast.walk(tree)) == 2000
