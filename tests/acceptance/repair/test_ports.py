import pytest
from port_programs import arrays, estimators, heavy
from port_programs.environments import HEAVY
from port_table import InAnEnvironment, InAnImage, faults_of

from autocodabench.sandbox.image_names import OUR_IMAGE


def test_each_port_for_our_image_computes_what_the_old_library_did(probe):
    faults = faults_of(arrays.PROGRAMS + estimators.PROGRAMS, InAnImage(probe, OUR_IMAGE))
    assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize("programs", [heavy.BOOSTING, heavy.NETWORKS], ids=["boosting", "networks"])
def test_each_port_for_a_heavy_library_computes_what_the_old_one_did(programs):
    faults = faults_of(programs, InAnEnvironment(HEAVY))
    assert not faults, "\n\n".join(faults)
