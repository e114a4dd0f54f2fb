"""Links and images that break on the site, which stores a page's text and none of the files beside it."""

import re
from pathlib import Path

_CODE = re.compile(
    r"""(?isx)
      ```.*?``` | `[^`\n]*` | <!--.*?(?:-->|\Z)
    | <(pre|code|style)\b.*?(?:</\1>|\Z)
    | <script\b(?![^>]{0,999}\ssrc).*?(?:</script>|\Z)
    """
)
_IN_HTML = re.compile(
    r"""(?i)<(?:img|a|source|video|iframe|embed|link|script)\b[^<>]{0,999}?\s(?:src|href)\s*=\s*["']?([^"'\s>]{1,500})"""
)
_IN_MARKDOWN = re.compile(
    r"""(?mx)
      (?<![\w\])}]) \[[^\[\]]{0,500}\]\(\s*<?([^)\s>]{1,500})   # not layers[0](batch.x)
    | ^\ {0,3}\[[^\]^\n]{1,99}\]:\s*<?([^\s>]{1,500})           # a reference
    """
)
_IS_SERVED = re.compile(r"(?i)[a-z][a-z\d+.-]*:|[#?]|//|/(?!app/|home/|tmp/|Users/)|www\.")
_NAMES_A_FILE = re.compile(r"(?i)[^#?]*\.(?!com\b|org\b|net\b|io\b|edu\b)[a-z][a-z\d]{0,4}([#?].*)?")


def relative_links(page: bytes, *, is_markdown: bool = True) -> list[tuple[str, int]]:
    """Each with its line."""
    text = _CODE.sub(lambda code: "\n" * code[0].count("\n"), page.decode(errors="replace"))
    found = []
    line, counted_to = 1, 0
    matches = [*_IN_HTML.finditer(text), *(_IN_MARKDOWN.finditer(text) if is_markdown else ())]
    for match in sorted(matches, key=re.Match.start):
        target = next(filter(None, match.groups()))
        if not _IS_SERVED.match(target) and _NAMES_A_FILE.fullmatch(target):
            line += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            found.append((target, line))
    return found


def detailed_page(output: Path) -> Path | None:
    """The one page that the worker publishes from a scorer's output."""
    pages = sorted(path for path in output.glob("*.html") if path.is_file())
    return next((page for page in pages if page.name == "detailed_results.html"), next(iter(pages), None))
