"""A competition's logo and pages, as participants will see them."""

import base64
import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.contents import open_bundle
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.logo import FORMATS, MAX_LOGO_BYTES
from autocodabench.core.errors import InputError
from autocodabench.core.results import CompetitionResult, Result
from autocodabench.report.sanitising import as_safe_html

MAX_PAGES = 30
MAX_PAGE_BYTES = 8 * 1024**2
LOGO_PIXELS = 240


class Preview(NamedTuple):
    """What the competition's front page has."""

    logo: str | None  # a data: address
    pages: list[tuple[str, str]]  # each title, with safe HTML


def preview_of(result: Result, bundle: Path | None = None) -> Preview | None:
    """From the bundle in the run folder, or from the one that is given."""
    own = getattr(result, "bundle_dir", None)
    if not isinstance(result, CompetitionResult) or not (result.pages or result.logo) or not (bundle or own):
        return None
    try:
        files = open_bundle(bundle or Path(str(own)))
    except (InputError, OSError):  # a finding says so, or an old run's bundle is gone
        return None
    pages = [(page.title, _page(files, page.file)) for page in result.pages[:MAX_PAGES] if page.file in files.files]
    return Preview(_logo(files, result.logo), pages)


def _page(files: Tree, name: str) -> str:
    try:
        return as_safe_html(files.read(name, MAX_PAGE_BYTES).decode("utf-8-sig", "replace"))
    except InputError:
        return '<p class="quiet">It is too large to show here, or cannot be read.</p>'


def _logo(files: Tree, name: str | None) -> str | None:
    """Drawn anew, so that the report holds a small picture and none of the file's bytes."""
    if name is None or name not in files.files:
        return None
    from PIL import Image

    drawn = io.BytesIO()
    with suppress(InputError, OSError, ValueError), warnings.catch_warnings(action="ignore"):
        with Image.open(io.BytesIO(files.read(name, MAX_LOGO_BYTES)), formats=FORMATS) as logo:
            logo.thumbnail((LOGO_PIXELS, LOGO_PIXELS))
            logo.convert("RGBA").save(drawn, "PNG")
        return f"data:image/png;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    return None
