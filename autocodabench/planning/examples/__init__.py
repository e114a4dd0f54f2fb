"""The made-up data of the examples that `init spec KIND` writes. Their specs and code are in examples/specs."""

from collections.abc import Callable
from random import Random

from autocodabench.planning.examples import pictures, tables, texts
from autocodabench.planning.examples.saving import Files

DATA_MAKERS: dict[str, Callable[[Random], Files]] = {
    "classification": texts.messages,
    "regression": tables.buildings,
    "multilabel": tables.dishes,
    "ranking": tables.searches,
    "forecasting": tables.sales,
    "tagging": texts.sentences,
    "segmentation": pictures.spots,
    "custom": tables.bursts,
    "prepare": tables.machine_logs,
    "images": pictures.shapes,
}


def example_data(name: str) -> Files:
    """The same at every call."""
    return DATA_MAKERS[name](Random(0))
