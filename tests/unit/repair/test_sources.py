"""Which files count as code."""

import pytest

from autocodabench.codabench.bundle.tree import Tree, bytes_entry
from autocodabench.repair.sources import MAX_SOURCE_BYTES, code_of


@pytest.mark.parametrize(("name", "is_read"), [("a.ipynb", True), ("A.IPYNB", True), ("a.py", False)])
def test_a_notebook_may_be_larger_than_a_module_in_any_letter_case(name, is_read):
    tree = Tree("entry", {name: bytes_entry(b" " * (MAX_SOURCE_BYTES + 1))})
    assert (name in code_of(tree)) == is_read
