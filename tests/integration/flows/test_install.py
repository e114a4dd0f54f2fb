"""The product as a newcomer meets it: installed elsewhere."""

import pytest
from installs import an_install_outside_the_checkout_builds_a_zip_and_serves


@pytest.mark.parametrize("source", ["wheel"])
def test_an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server):
    an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server)
