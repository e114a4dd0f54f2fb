"""Pushing an image with the user's own login, and saying why that failed."""

import logging

import docker

from autocodabench.core.errors import MachineError
from autocodabench.sandbox.docker.credentials import login_for
from autocodabench.sandbox.docker.engine import engine_errors
from autocodabench.sandbox.docker.pulling import NO_ACCESS, NO_ANSWER, failure_of
from autocodabench.sandbox.image_names import registry_of
from autocodabench.sandbox.protocol import Image

log = logging.getLogger("autocodabench")


def push_image(client: docker.DockerClient, image: Image, name: str) -> None:
    repository, _, tag = name.rpartition(":")
    login = login_for(name)
    with engine_errors(f"naming the image {name}"):
        client.api.tag(image.id, repository, tag)
    log.info("Pushing %s as %s", image.name, name)
    said = failure_of(lambda: client.api.push(repository, tag, auth_config=login, stream=True, decode=True))
    if said is None:
        return
    fix = "Run this again."
    if NO_ACCESS.search(said):
        fix = f"Run `docker login {registry_of(name)}`, and check that the name starts with your account's."
    elif NO_ANSWER.search(said):
        fix = "Check the network and the registry's address, then rerun."
    raise MachineError(f"The image {name} could not be pushed ({said}). {fix}")
