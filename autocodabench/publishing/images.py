"""Whether a site's workers can pull a bundle's image, and the names under which images were pushed from here."""

from pathlib import Path

from autocodabench.codabench.site.address import is_loopback
from autocodabench.core.errors import InputError
from autocodabench.core.files import write_json
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding, Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.settings import settings
from autocodabench.sandbox.image_names import IMAGE_NAME, OUR_IMAGE, WORKER_PLATFORM, registry_of
from autocodabench.sandbox.images import local_image, obtain_image
from autocodabench.sandbox.protocol import Images, PullFailed

PUSH = "Run `autocodabench image push YOU/NAME:1{source}`, and then this command again."


class Pushed(Record):
    """The name that each local name was last pushed under. A stored format."""

    format: int = FORMAT
    names: dict[str, str] = {}


def push_image(images: Images, source: str, name: str) -> None:
    parts = IMAGE_NAME.fullmatch(name[:300])
    if not parts or "/" not in name or not parts["tag"] or parts["digest"]:
        raise InputError(f"{name!r} is not a name to push to. Write it like you/name:1, in lower case and with a tag.")
    images.push(obtain_image(images, source), name)
    pushed = read_model(_record(), Pushed) or Pushed()
    pushed.names[source] = name
    write_json(_record(), pushed.model_dump())


def name_for_the_site(images: Images, declared: str) -> str:
    """The name that the declared image was pushed under, as long as both still mean one image."""
    name = (read_model(_record(), Pushed) or Pushed()).names.get(declared)
    if name is None:
        return declared
    ours, pushed = local_image(images, declared), local_image(images, name)
    return name if ours and pushed and ours.id == pushed.id else declared


def require_pullable(images: Images, name: str, site: str, *, is_optional: bool) -> list[Finding]:
    """With `is_optional`, a doubt is a warning, and the test submissions decide."""
    doubt = _why_not_pullable(images, name, site)
    if doubt is None:
        return []
    if is_optional or doubt.severity == "warning":
        return [doubt.model_copy(update={"severity": "warning"})]
    raise Failure(f"Nothing was uploaded. {doubt.message} {doubt.fix}", [doubt])


def _why_not_pullable(images: Images, name: str, site: str) -> Finding | None:
    def doubt(cause: str, fix: str, *, soften: bool = False) -> Finding:
        return finding(
            "image-unpullable", f"The site's workers pull {name} before each run, {cause}.", fix, soften=soften
        )

    is_ours = name.partition(":")[0] == OUR_IMAGE.partition(":")[0]
    push = PUSH.format(source="" if name == OUR_IMAGE else f" --from {name}")
    is_on_this_machine = is_loopback(registry_of(name))
    local = local_image(images, name)
    digests = images.digests(name) if local else set()
    if is_ours or (is_on_this_machine and not is_loopback(site)):
        return doubt("and it is only on this machine", push)
    if settings().pull == "never" and not is_on_this_machine:
        if not digests:
            return doubt("and nothing shows that a registry has it", push)
        cause = "and AUTOCODABENCH_PULL=never forbids asking its registry whether it still has it"
        return doubt(cause, "The test submissions will show.", soften=True)
    try:
        offered = images.offered(name)
    except PullFailed as failure:
        return doubt(f"with no login, and {failure.cause}", f"Make it public there. Or: {push}")
    if offered.platforms and WORKER_PLATFORM not in offered.platforms:
        return doubt(f"and its registry does not have it for {WORKER_PLATFORM}", "Build and push it for that platform.")
    if local and offered.digest not in digests:
        fix = f"Run `docker pull {name}` to prove that one. Or, to use yours: {push}"
        return doubt("and its registry has another image under that name than this machine", fix)
    return None


def _record() -> Path:
    return settings().home / "pushed.json"
