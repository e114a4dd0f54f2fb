"""Names and words as we show them, and as people mistype them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def printable(text: str) -> str:
    """Drop control characters, which would steer a terminal, and halves of characters, which cannot be stored."""
    return _CONTROL.sub("", shown_name(text)).encode("utf-8", "replace").decode()


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def inert_cell(cell: object) -> object:
    """For a CSV file. A spreadsheet would run a cell that begins like a formula."""
    if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell):
        return f"'{cell}"
    return cell


def shorten(text: str, limit: int = 160) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 entry" and "2 entries". Give `plural` if it is not the noun with an s."""
    return f"1 {noun}" if count == 1 else f"{count} {plural or noun + 's'}"


def spending(tokens: int, cost: float | None) -> str:
    """Empty if no model was asked."""
    if not tokens:
        return ""
    return f"{tokens:,} tokens" if cost is None else f"{tokens:,} tokens, ${cost:.{2 if cost >= 0.1 else 4}f}"


def is_utf8(name: str) -> bool:
    """Python keeps the bytes of a file name that is not UTF-8 as halves of characters."""
    return not _STRAY_BYTE.search(name)


def shown_name(name: str) -> str:
    """A file name that can be printed and stored, with any such bytes spelled like \\xe9."""
    return _STRAY_BYTE.sub(lambda found: f"\\x{ord(found[0]) - 0xDC00:02x}", name)


def listing(names: Iterable[object], limit: int = 12, width: int = 80) -> str:
    shown = [shorten(shown_name(str(name)), width) for name in names]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more if shown else "nothing"


def nearest(word: object, choices: Iterable[object]) -> str | None:
    by_folded = {str(choice).casefold(): str(choice) for choice in choices}
    close = difflib.get_close_matches(str(word)[:200].casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[close[0]] if close else None


def did_you_mean(word: object, choices: Iterable[object], otherwise: str) -> str:
    match = nearest(word, choices)
    return otherwise if match is None else f"Did you mean '{match}'?"


def slugify(text: str, fallback: str) -> str:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.sub(r"[^a-z0-9]+", "-", plain.lower())[:60].strip("-") or fallback
