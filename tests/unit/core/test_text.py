"""Figures in words."""

import pytest

from autocodabench.core.text import spending


@pytest.mark.parametrize(
    ("tokens", "cost", "words"),
    [
        (0, None, ""),
        (1200, None, "1,200 tokens"),
        (1200, 0.0036, "1,200 tokens, $0.0036"),
        (900_000, 2.5, "900,000 tokens, $2.50"),
    ],
)
def test_a_small_cost_is_not_shown_as_nothing(tokens, cost, words):
    assert spending(tokens, cost) == words
