"""The organiser's own logo, terms and pages, and the logo we draw when there is none."""

import colorsys
import hashlib
import io
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image, ImageDraw

from autocodabench.codabench.checks.logo import MAX_LOGO_BYTES, logo_fault
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.text import slugify


@dataclass
class Assets:
    """What the organiser gave with --assets."""

    logo: tuple[str, bytes] | None = None
    pages: dict[str, tuple[str, str]] = field(default_factory=dict)  # name -> file name and text
    unused: list[str] = field(default_factory=list)


def read_assets(folder: Path | None) -> Assets:
    assets = Assets()
    if folder is None:
        return assets
    if not folder.is_dir():
        raise InputError(f"--assets {folder} is not a folder. Give one that holds logo.png, terms.md or other pages.")
    for path in sorted([*folder.glob("*"), *folder.glob("[Pp]ages/*")]):
        name, suffix = slugify(path.stem, "page"), path.suffix.lower()
        if not path.is_file() or path.name.startswith("."):
            continue
        if name == "logo":
            with path.open("rb") as file:
                assets.logo = f"logo.{slugify(suffix, 'png')}", file.read(MAX_LOGO_BYTES)
            if fault := logo_fault(assets.logo[1]):
                raise InputError(f"{path} {fault}. Export it as an RGB PNG.")
        elif suffix in (".md", ".markdown", ".txt", ".html", ".htm"):
            name = "terms" if name.startswith("terms") else name
            text = read_text(path, "a page")
            if not text.strip() or name in assets.pages:
                raise InputError(f"{path} is empty, or a second file for the page '{name}'. Fill it in, or remove it.")
            assets.pages[name] = f"{name}.{'html' if 'htm' in suffix else 'md'}", text
        else:
            assets.unused.append(path.name)
    return assets


def _colour(hue: float, lightness: float) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, 0.55))


def draw_logo(title: str) -> bytes:
    """A mirrored pattern of tiles, which is the same for the same title."""
    seed = hashlib.sha256(title.encode()).digest()
    hue = seed[0] / 255
    dark, light = _colour(hue, 0.28), _colour(hue, 0.85)
    logo = Image.new("RGB", (448, 448), dark)
    draw = ImageDraw.Draw(logo)
    for row in range(5):
        for column in range(5):
            mirrored = min(column, 4 - column)
            if seed[1 + 3 * row + mirrored] % 5 < 3:
                left, top = 68 + 64 * column, 68 + 64 * row
                draw.rounded_rectangle((left, top, left + 56, top + 56), 14, fill=light)
    saved = io.BytesIO()
    logo.save(saved, "PNG")
    return saved.getvalue()
