"""Building our own image, with or without a registry."""

import logging
import os
import re
import shutil
import tempfile
from pathlib import Path

import docker
from docker.errors import BuildError
from docker.models.images import Image
from filelock import FileLock

from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.files import hash_values
from autocodabench.core.processes import run_tool, safe_program_path
from autocodabench.core.settings import settings
from autocodabench.sandbox.docker.credentials import require_all_logins
from autocodabench.sandbox.docker.engine import engine_errors
from autocodabench.sandbox.docker.pulling import pull_image
from autocodabench.sandbox.image_names import OUR_IMAGE, WORKER_PLATFORM
from autocodabench.sandbox.outcome import emulation_hint
from autocodabench.sandbox.packages import install_packages
from autocodabench.sandbox.protocol import PullFailed

log = logging.getLogger("autocodabench")

DEBIAN_BASE = "autocodabench-base:bookworm"
DEBIAN_PACKAGES = "python3,python-is-python3,libstdc++6,libgomp1,git,ca-certificates"
COMPILER_PACKAGES = "gcc,g++,make,python3-dev"
PUBLIC_BASE = "python:3.11-slim-bookworm"
RECIPE = Path(__file__).with_name("recipe")
RECIPE_LABEL = "autocodabench.recipe"
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?([<>=!~]=?[\w.*+]+,?)*")


def build_image(
    client: docker.DockerClient, extra: list[str] | None = None, tag: str = "", *, compiler: bool = False
) -> str:
    """Build our image, or ours with `extra` packages, unless it is there already. Return its name."""
    extra = sorted(extra or [])
    for requirement in extra:
        if not _REQUIREMENT.fullmatch(requirement):
            raise InputError(f"--with {requirement!r} is not a package name. Write it like xgboost or torch==2.9.1.")
    additions = ["gcc", *extra] if compiler else extra
    tag = tag or _tag_for(additions)
    recipe = hash_values((RECIPE / "requirements.txt").read_text(), additions)
    settings().home.mkdir(parents=True, exist_ok=True)
    with FileLock(settings().home / "image-build.lock"), engine_errors(f"building {tag}"):
        if not any(image.labels.get(RECIPE_LABEL) == recipe for image in _for_the_worker(client, tag)):
            log.info("Building the image %s. This takes a few minutes, once.", tag)
            _build(client, tag, extra, recipe, compiler=compiler)
    return tag


def _for_the_worker(client: docker.DockerClient, name: str) -> list[Image]:
    """The local images of this name that Codabench's workers could run."""
    images = client.images.list(name)
    return [image for image in images if f"{image.attrs['Os']}/{image.attrs['Architecture']}" == WORKER_PLATFORM]


def _tag_for(extra: list[str]) -> str:
    names = [re.split(r"[^\w.-]", requirement)[0].lower() for requirement in extra]
    return "-".join([OUR_IMAGE, *names])[:120]


def _build(client: docker.DockerClient, tag: str, extra: list[str], recipe: str, *, compiler: bool) -> None:
    require_all_logins()
    base = base_image(client, compiler=compiler)
    pins = str(RECIPE / "requirements.txt")
    with tempfile.TemporaryDirectory(prefix="autocodabench-image-") as context:
        target = ["--python-version", "3.11", "--python-platform", "x86_64-manylinux_2_36"]
        install_packages(Path(context, "libs"), [*target, "--requirements", pins, *extra])
        for script in Path(context, "libs", "bin").iterdir():
            _point_at_image_python(script)
        shutil.copy(RECIPE / "Dockerfile", context)
        try:
            client.images.build(
                path=context,
                tag=tag,
                platform=WORKER_PLATFORM,
                buildargs={"BASE": base, "COMPILER": "yes" if compiler else ""},
                labels={RECIPE_LABEL: recipe},
                network_mode=None if base == PUBLIC_BASE else "none",
                rm=True,
                forcerm=True,
                timeout=3600,
            )
        except BuildError as error:
            output = "".join(str(step.get("stream", "")) for step in error.build_log)
            hint = emulation_hint(f"{error.msg} {output}")
            raise MachineError(f"Building {tag} failed: {error.msg}{hint}\n{output[-1500:]}") from None


def _point_at_image_python(script: Path) -> None:
    with script.open("rb") as file:
        if file.read(2) != b"#!":
            return
    first, _, rest = script.read_bytes().partition(b"\n")
    if b"python" in first:
        script.write_bytes(b"#!/usr/bin/env python3\n" + rest)


def base_image(client: docker.DockerClient, *, compiler: bool = False) -> str:
    """The public Python base if it can be had, else one made of Debian's packages."""
    debian_base = f"{DEBIAN_BASE}-gcc" if compiler else DEBIAN_BASE
    for name in (debian_base, PUBLIC_BASE):
        if _for_the_worker(client, name):
            return name
    if settings().pull != "never":
        try:
            pull_image(client, PUBLIC_BASE)
        except PullFailed as failure:
            log.info("The base image is made from Debian's packages. That of Python failed: %s.", failure.cause)
        else:
            return PUBLIC_BASE
    if client.version()["Arch"] != "amd64":
        raise MachineError(
            f"{PUBLIC_BASE} was not pulled, and this machine cannot make a base for {WORKER_PLATFORM} without it. "
            f"Run `docker pull --platform {WORKER_PLATFORM} {PUBLIC_BASE}`."
        )
    if not shutil.which("mmdebstrap", path=safe_program_path()):
        raise MachineError(
            f"{PUBLIC_BASE} cannot be pulled, and building a base without it needs mmdebstrap. "
            "Run `make setup`, or `sudo apt-get install mmdebstrap`."
        )
    with tempfile.TemporaryDirectory(prefix="autocodabench-base-") as folder:
        archive = os.path.join(folder, "base.tar")
        packages = f"{DEBIAN_PACKAGES},{COMPILER_PACKAGES}" if compiler else DEBIAN_PACKAGES
        done = run_tool(["mmdebstrap", "--variant=essential", f"--include={packages}", "bookworm", archive])
        if done.returncode:
            raise MachineError(f"mmdebstrap could not make the base image:\n{done.stderr[-1500:]}")
        repository, tag = debian_base.split(":")
        client.api.import_image_from_file(archive, repository=repository, tag=tag)
    return debian_base
