"""Pushing to a registry on loopback, and asking it as a site's worker would."""

import base64
import json
import uuid

import pytest
from helpers import cli, write
from images import tar_of
from registry import serving

from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.results import Failure
from autocodabench.publishing.images import name_for_the_site, push_image, require_pullable
from autocodabench.sandbox.backend import open_images
from autocodabench.sandbox.docker.engine import connect

NEARBY_SITE = "http://127.0.0.1:8000"  # only named, never asked


@pytest.fixture
def registry(monkeypatch, tmp_path):
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(tmp_path / "home"))
    with serving() as served:
        served.login = "organiser:trial"
        logins = {"auths": {served.host: {"auth": base64.b64encode(served.login.encode()).decode()}}}
        monkeypatch.setenv("DOCKER_CONFIG", str(write(tmp_path / "docker", {"config.json": json.dumps(logins)})))
        yield served


@pytest.fixture
def small():
    name = f"autocodabench-test-small:{uuid.uuid4().hex}"
    connect().api.import_image_from_data(tar_of({"note": name}), *name.split(":"))
    yield name
    connect().api.remove_image(name)


def refusal(name, site=NEARBY_SITE):
    with pytest.raises(Failure) as failure:
        require_pullable(open_images(), name, site, is_optional=False)
    return str(failure.value)


def test_a_pushed_image_can_be_pulled_and_is_proven_under_its_new_name(registry, small):
    assert "has no such image" in refusal(registry.name)
    pushed = cli("image", "push", registry.name, "--from", small)
    assert (pushed.returncode, pushed.stdout.strip()) == (0, registry.name)
    assert require_pullable(open_images(), registry.name, NEARBY_SITE, is_optional=False) == []
    assert name_for_the_site(open_images(), small) == registry.name

    assert "only on this machine" in refusal(registry.name, "https://codabench.example.org")
    registry.is_private = True
    assert "with no login" in refusal(registry.name)
    registry.is_private = False
    registry.publish("amd64", text="someone else's")
    assert "another image under that name" in refusal(registry.name)
    registry.publish("arm64")
    assert "does not have it for linux/amd64" in refusal(registry.name)

    connect().api.remove_image(registry.name)
    assert name_for_the_site(open_images(), small) == small


def test_a_push_to_anothers_account_says_how_to_log_in(registry, small):
    registry.login = "someone:else"
    with pytest.raises(MachineError, match=f"docker login {registry.host}"):
        push_image(open_images(), small, registry.name)
    assert name_for_the_site(open_images(), small) == small


def test_an_image_that_was_never_in_a_registry_is_refused_without_asking_one(small):
    assert "nothing shows that a registry has it" in refusal(small)


@pytest.mark.parametrize("name", ["name:1", "you/name", "You/Name:1"])
def test_a_name_to_push_to_has_an_account_and_a_tag(name, small):
    with pytest.raises(InputError, match="you/name:1"):
        push_image(open_images(), small, name)
