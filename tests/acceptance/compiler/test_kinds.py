"""Every example passes the conformance suite in both submission modes, and in the look-alike of py312."""

from pathlib import Path

import pytest
from images import PY312_PINS, look_alike
from kinds import check_conformance, example_spec

from autocodabench.compiler.kinds import KINDS
from autocodabench.planning.examples import DATA_MAKERS
from autocodabench.procedures.starters import write_example
from flows.build import build

pytestmark = pytest.mark.usefixtures("prefect_server")
EXAMPLES = list(dict.fromkeys([*KINDS, *DATA_MAKERS]))


@pytest.mark.parametrize("submission", ["code", "results"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_conforms_and_builds_to_the_same_bytes_twice(name, submission, sandbox, subtests, monkeypatch):
    first = build(example_spec(name, submission))
    check_conformance(first, sandbox, subtests)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    second = build(example_spec(name, submission))
    assert second.zip_path != first.zip_path
    assert Path(second.zip_path).read_bytes() == Path(first.zip_path).read_bytes()


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_conforms_in_the_look_alike(name, sandbox, subtests):
    """That image has neither Pillow nor matplotlib."""
    spec = write_example(name, None)[0]
    check_conformance(build(str(spec), image=look_alike("3.11", PY312_PINS)), sandbox, subtests)
