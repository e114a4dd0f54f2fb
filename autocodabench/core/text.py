"""Text as people save and type it."""

import codecs
import difflib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from autocodabench.core.code_pages import foreign_words, plain_reading, readings_of
from autocodabench.core.errors import InputError, LimitExceeded

MAX_TEXT_BYTES = 1024**2
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def encoding_of(sample: bytes) -> str | None:
    """Name the encoding of a file that starts with these bytes, or None if it is not text."""
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    if b"\0" in sample:
        even, odd = sample[::2].count(0), sample[1::2].count(0)
        if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
            return "utf-16-le" if odd > even else "utf-16-be"
        return None
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample + b"\n" if len(sample) < 4096 else sample)
    except UnicodeDecodeError:
        return code_page_of(sample)
    return "utf-8"


def code_page_of(sample: bytes) -> str:
    """The likeliest old code page. Tables ask when it is in doubt; other text takes this guess."""
    if plain := plain_reading(readings_of(foreign_words([sample]))):
        return plain.encoding
    # Western text has accents between ASCII letters, and a detector often mistakes it. Other scripts come in runs.
    if not re.search(rb"[\xc0-\xff]{4}", sample) and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "latin-1"


def decode(data: bytes) -> str | None:
    """The text in these bytes with plain line ends, or None if they are not text."""
    encoding = encoding_of(data)
    if encoding is None:
        return None
    return re.sub(r"\r+\n|\r", "\n", data.decode(encoding, errors="replace")).lstrip("\ufeff")


def read_text(path: Path, what: str) -> str:
    """Read a small text file that a user named."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of {what}.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise LimitExceeded(str(path), f"It is larger than 1 MiB, the limit for {what}.", "Shorten it.")
    text = decode(path.read_bytes())
    if text is None:
        raise InputError(f"{path} is not a text file. Save {what} as plain text.")
    return text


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
