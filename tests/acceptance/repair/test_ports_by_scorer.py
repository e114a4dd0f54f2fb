import pytest
from ported import check_port

pytestmark = pytest.mark.usefixtures("prefect_server")
PORTS = ["factory", "other-names", "script-settings", "python2", "old-defaults"]


@pytest.mark.parametrize("scorer", [None, "forgiving", "waiting"])
@pytest.mark.parametrize("name", PORTS)
def test_each_port_reaches_its_score_under_each_scorer(name, scorer):
    check_port(f"ports/{name}", scorer)


@pytest.mark.parametrize("scorer", ["forgiving", "waiting"])
@pytest.mark.parametrize("name", ["old-apis", "other-interface"])
def test_each_submission_does_so_too(name, scorer):
    check_port(f"submissions/{name}", scorer)
