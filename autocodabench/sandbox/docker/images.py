"""The images of a Docker engine."""

import docker
from docker.auth import resolve_repository_name
from docker.errors import NotFound
from docker.utils import parse_repository_tag

from autocodabench.sandbox.docker.engine import engine_errors
from autocodabench.sandbox.docker.image_build import build_image
from autocodabench.sandbox.docker.pulling import ask_registry, pull_image
from autocodabench.sandbox.docker.pushing import push_image
from autocodabench.sandbox.protocol import Image, Offered


class DockerImages:
    """The Images protocol, on Docker."""

    def __init__(self, client: docker.DockerClient) -> None:
        self._client = client

    def find(self, name: str) -> Image | None:
        with engine_errors(f"looking for {name}"):
            try:
                found = self._client.api.inspect_image(name)
            except NotFound:
                return None
        platform = f"{found['Os']}/{found['Architecture']}"
        config = found.get("Config") or {}
        return Image(name, found["Id"], found["Size"], platform, config.get("User") or "")

    def names_in(self, repository: str) -> list[str]:
        with engine_errors(f"looking for {repository}"):
            images = self._client.images.list(repository)
        # An image lists its names in other repositories too, and Podman puts a registry before each.
        tags = {name.rpartition(":")[2] for image in images for name in image.tags}
        names = [f"{repository}:{tag}" for tag in sorted(tags)]
        return [name for name in names if self.find(name)]

    def pull(self, name: str) -> None:
        pull_image(self._client, name)

    def push(self, image: Image, name: str) -> None:
        push_image(self._client, image, name)

    def offered(self, name: str) -> Offered:
        return ask_registry(self._client, name)

    def digests(self, name: str) -> set[str]:
        with engine_errors(f"looking for {name}"):
            named = self._client.api.inspect_image(name).get("RepoDigests") or []
        return {each.partition("@")[2] for each in named if _repository(each) == _repository(name)}

    def build_ours(self, packages: list[str] | None = None, tag: str = "", *, compiler: bool = False) -> str:
        return build_image(self._client, packages, tag, compiler=compiler)

    def architecture(self, image: str = "") -> str:
        found = self.find(image) if image else None
        return "aarch64" if found and found.platform == "linux/arm64" else "x86_64"


def _repository(name: str) -> tuple[str, str]:
    """The registry and the path, however they are abbreviated."""
    untagged, _ = parse_repository_tag(name.partition("@")[0])
    registry, path = resolve_repository_name(untagged)
    return registry, path.removeprefix("library/")
