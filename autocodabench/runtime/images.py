"""Finding the image that a run uses."""

import logging
from typing import NamedTuple

import docker
from docker.errors import DockerException, NotFound

from autocodabench.checks.design import IMAGE_NAME
from autocodabench.errors import InputError, MachineError
from autocodabench.runtime.engine import engine_errors
from autocodabench.runtime.image_build import OUR_IMAGE, build_image
from autocodabench.settings import settings

log = logging.getLogger("autocodabench")

PLATFORM_IMAGE = "codalab/codalab-legacy:py312"


class Image(NamedTuple):
    name: str
    id: str  # containers start from the id, so a tag that moves during a run changes nothing
    size: int


def local_image(client: docker.DockerClient, name: str) -> Image | None:
    if not IMAGE_NAME.fullmatch(name[:300]):
        raise InputError(f"{name!r} is not a valid image name. Write it like name/image:tag, in lower case.")
    with engine_errors(f"looking for {name}"):
        try:
            found = client.api.inspect_image(name)
        except NotFound:
            return None
    return Image(name, found["Id"], found["Size"])


def obtain_image(client: docker.DockerClient, name: str) -> Image:
    """The image itself: from this machine, else built (ours) or pulled."""
    if image := local_image(client, name):
        return image
    if name == OUR_IMAGE:
        build_image(client)
    elif settings().pull == "never":
        raise MachineError(
            f"The image {name} is not on this machine, and AUTOCODABENCH_PULL=never forbids pulling it. "
            f"Run `docker pull {name}`, or try another with --image."
        )
    else:
        log.info("Pulling %s", name)
        try:
            client.images.pull(name)
        except DockerException as error:
            cause = getattr(error, "explanation", None) or error
            raise MachineError(
                f"The image {name} could not be pulled: {cause}. Check its name, or try another with --image."
            ) from None
    if image := local_image(client, name):
        return image
    raise MachineError(f"The image {name} was fetched, but Docker does not have it. Is the disk full?")


def default_image(client: docker.DockerClient) -> Image:
    try:
        return obtain_image(client, PLATFORM_IMAGE)
    except MachineError:
        return obtain_image(client, OUR_IMAGE)
