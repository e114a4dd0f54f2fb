"""A stranger's Markdown as HTML that runs nothing and loads nothing."""

import re
import uuid
from functools import cache
from typing import TYPE_CHECKING

from autocodabench.core.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_CHARACTERS = 100_000  # of one page or cell, not counting the pictures in it
MAX_PICTURES_CHARACTERS = 4_000_000
_PICTURE = re.compile(r"""(?<=[("'=])data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+""")
_LINK = re.compile(r"(?i)https?://|mailto:")
_ANY_TAG = re.compile(r"</?([A-Za-z][\w-]*+)[^<>]*+>")
_WITHOUT_TEXT = {"script", "style"}
# After cleaning, every tag has this one form, and any other < or " is escaped or inside an attribute's quotes.
_TAG = re.compile(r'<(\w+)((?: [\w-]+="[^"]*")*)>')
# With a number, it takes a picture's place while the text is cut and read. No text can foresee it.
_STAND_IN = f"data:image/png;base64,{uuid.uuid4().hex}"


def as_safe_html(markdown: str) -> str:
    pictures: list[str] = []
    text = _PICTURE.sub(lambda found: _set_aside(found[0], pictures), printable(markdown))
    html = _cleaned(_markdown().render(text[:MAX_CHARACTERS]))
    html = _TAG.sub(_note_for_a_picture_elsewhere, html)
    if len(text) > MAX_CHARACTERS:
        html += f'<p class="quiet">Only its first {MAX_CHARACTERS:,} characters are shown.</p>'
    room = MAX_PICTURES_CHARACTERS

    def put_back(stand_in: re.Match[str]) -> str:
        nonlocal room
        picture = pictures[int(stand_in[1])]
        room -= len(picture)  # a reference can use one many times
        return picture if room >= 0 else "data:,"

    return re.sub(rf"{_STAND_IN}([0-9]{{7}})", put_back, html)


def _cleaned(html: str) -> str:
    import nh3

    tags = nh3.ALLOWED_TAGS - {"area", "map", "header", "footer", "nav"}
    # A browser passes over a placeholder such as <path>. nh3 would take it for SVG, and drop the text after it.
    html = _ANY_TAG.sub(lambda tag: tag[0] if tag[1].lower() in tags | _WITHOUT_TEXT else "", html)
    return nh3.clean(html, tags=tags, url_schemes={"http", "https", "mailto", "data"}, attribute_filter=_allowed)


def _allowed(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if value.startswith(_STAND_IN) else None
    if attribute == "href":
        return value if _LINK.match(value) else None
    return value


def _set_aside(picture: str, pictures: list[str]) -> str:
    pictures.append(picture)
    return f"{_STAND_IN}{len(pictures) - 1:07}"


def _note_for_a_picture_elsewhere(tag: re.Match[str]) -> str:
    attributes = dict(re.findall(r' ([\w-]+)="([^"]*)"', tag[2]))
    if tag[1] != "img" or "src" in attributes:
        return tag[0]
    description = attributes.get("alt", "").replace("<", "&lt;")
    return f'<span class="quiet">[A picture that this report does not load{description and ": "}{description}]</span>'


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
