"""The logo, which the site judges by content and shrinks to an icon."""

import io
import warnings

from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks.fields import Fields
from autocodabench.core.findings import finding

MAX_LOGO_BYTES = 64 * 1024**2
FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]


def check_logo(fields: Fields, node: Node) -> str | None:
    """Return its path, if the site takes it."""
    path = fields.file(node)
    if path is None:
        return None
    content = fields.tree.read(path, MAX_LOGO_BYTES)
    if fault := logo_fault(content):
        fields.findings.append(finding("logo", f"The logo {fault}.", "Export it as an RGB PNG.", path))
        return None
    return path


def logo_fault(content: bytes) -> str | None:
    from PIL import Image

    if not content:
        return "is an empty file"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=FORMATS) as logo:
            if logo.mode == "CMYK":
                return "is a CMYK JPEG, which the site cannot convert"
            if logo.width > 100 * logo.height:
                return "is over 100 times wider than tall"
            logo.load()
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return f"is {_refused_kind(content)}; the site takes PNG, JPEG, GIF and WebP, whatever the file's name"
    return None


def _refused_kind(content: bytes) -> str:
    if content.startswith(b"BM"):
        return "a BMP image"
    if b"<svg" in content[:2000]:
        return "an SVG drawing"
    return "unreadable"
