"""The kinds of task pass the conformance suite, in one submission mode. The acceptance tests take both."""

import pytest
from kinds import check_conformance, example_spec

from autocodabench.compiler.kinds import KINDS
from flows.build import build

pytestmark = pytest.mark.usefixtures("prefect_server")
WITH_CODE = ("segmentation", "custom")
# test_build.py builds classification bundles. Their conformance is left to the acceptance tests.
QUICK_KINDS = [kind for kind in KINDS if kind != "classification"]


@pytest.mark.parametrize("kind", QUICK_KINDS)
def test_every_kind_conforms(kind, sandbox, subtests):
    built = build(example_spec(kind, "code" if kind in WITH_CODE else "results"))
    check_conformance(built, sandbox, subtests)
