"""Reading text in whatever encoding it was saved."""

import codecs
import re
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
    text = data.decode(encoding, errors="replace").lstrip("\ufeff")
    return re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text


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
