"""The quick way through a column of numbers ends where the slow one does."""

from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st

from autocodabench.compiler.table.columns import Place, TableColumn
from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import Number
from autocodabench.spec.model import Data

USUAL = ["0", "7", "-12", "0.5", "-3.25", "1.234", "0.125", "1234.567", "007.5", "-999", ""]
ODD = ["007", "1e5", "+5", "1,5", "1,234", "1 000", "−2", "9" * 16, "1.", "1\n", "٣", "NA", "?", "word", Number("2.5")]
CELLS = st.lists(st.sampled_from(USUAL * 4 + ODD), max_size=8)


@settings(max_examples=400)
@given(st.lists(CELLS, max_size=4), st.sampled_from([1, 200]), st.sampled_from([set(), {"comma"}]))
@example([["1e5", "007"], ["0.5"]], 1, set())
@example([["1", "2"], ["3", "4\n5"]], 1, set())
@example([["0.5", "1.5"], ["1.234", "2.5"]], 1, set())
def test_cells_are_judged_alike_together_and_one_by_one(blocks, max_categories, other_forms):
    source = Data(missing=("-999",))
    together, one_by_one = TableColumn("x", 0, source), TableColumn("x", 0, source)
    with patch("autocodabench.compiler.table.columns.MAX_CATEGORIES", max_categories):
        for number, cells in enumerate(blocks):
            places = [Place("table.csv", 10 * number + line) for line in range(len(cells))]
            together.see_all(cells, places)
            for cell, place in zip(cells, places, strict=True):
                one_by_one.see(cell, place)
    assert vars(together) == vars(one_by_one)
    try:
        together.decide(other_forms, ",")
    except InputError:
        return
    every_cell = [cell for cells in blocks for cell in cells]
    assert not together.is_plain_already or list(map(together.plain, every_cell)) == every_cell
