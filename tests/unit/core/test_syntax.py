import ast
import gc

from autocodabench.core.syntax import parse_quietly


def test_parsing_survives_another_parse_in_its_midst():
    """A garbage collection is where another thread gets its turn."""
    turns = [1]

    def parse_meanwhile(phase, info):
        if turns and turns.pop():
            ast.parse("x")

    gc.collect()
    gc.callbacks.append(parse_meanwhile)
    try:
        module = parse_quietly("x = f(1)\n" * 2000)
    finally:
        gc.callbacks.remove(parse_meanwhile)
    assert len(module.body) == 2000
