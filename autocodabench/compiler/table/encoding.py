"""The encoding of a text table: the one that the plan names, else the one that its bytes make plain."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autocodabench.core.code_pages import Reading, foreign_words, is_utf8, plain_reading, readings_of
from autocodabench.core.decoding import encoding_of
from autocodabench.core.errors import InputError
from autocodabench.core.text import printable, shorten

CHUNK = 1024**2
# Windows writes its own wider code page where people say these.
_WIDER = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949", "big5": "cp950"}


@dataclass
class Encoding:
    """How to decode a table. One that is `doubtful` serves only to find its columns."""

    name: str
    doubtful: bool = False
    errors: str = "strict"
    note: str = ""  # for the build's defaults


def encoding_of_file(path: Path, stated: str | None, column_names: list[str]) -> Encoding:
    with path.open("rb") as stream:
        start = stream.read(65536)
    marked = encoding_of(start)
    if marked is None and not (stated or "").startswith(("utf-16", "utf-32")):
        raise InputError(f"{path.name} is not a text table. If it is a workbook or Parquet, give it that file ending.")
    if marked and marked.startswith("utf-") and marked != "utf-8":
        return Encoding(marked)  # the file's own mark outranks the plan
    words = foreign_words(_chunks(path))
    all_utf8 = _is_all_utf8(path)
    if stated:
        if words and all_utf8 and not stated.startswith("utf-"):
            raise InputError(
                f"{path.name} is UTF-8 ('{shorten(words[0].decode(), 40)}'), but the plan says {stated}. Remove the"
                " file encoding from the plan."
            )
        return Encoding(_WIDER.get(stated, stated))
    if not words and b"\x1b$B" in start:
        return Encoding("iso2022_jp", note=f"{path.name} is read as iso2022_jp.")
    if all_utf8:
        return Encoding("utf-8")
    readings = readings_of(words, column_names)
    if plain := plain_reading(readings):
        return _guessed(path.name, plain)
    likeliest = readings[0].encoding if readings and readings[0].plausible else "utf-8"
    return Encoding(likeliest, doubtful=True, errors="surrogateescape")


def encoding_of_words(file: str, words: list[bytes], column_names: list[str], so_far: Encoding) -> Encoding:
    """Decide by the words of the columns in use alone, or ask."""
    if not words:
        return Encoding(so_far.name, errors="surrogateescape")
    if is_utf8(words):
        return Encoding("utf-8", errors="surrogateescape")
    readings = readings_of(words, column_names)
    if plain := plain_reading(readings):
        guessed = _guessed(file, plain)
        guessed.errors = "surrogateescape"  # the other columns may hold anything
        return guessed
    likeliest = readings[:4]
    telling = max(range(len(words)), key=lambda index: len({each.words[index] for each in likeliest}))
    shown = [f"'{_sample(each.words[telling])}' in {each.encoding}" for each in likeliest]
    if any(is_utf8([word]) for word in words):
        shown.append("other words are in UTF-8")
    reads = ", ".join(shown) or "as no text"
    example = likeliest[0].encoding if likeliest else "cp1250"
    raise InputError(
        f"{file} is not UTF-8, and its encoding is not plain: one word reads {reads}. Save it as UTF-8, or name the"
        f" right one in the plan, like: **File encoding**: {example}"
    )


def _guessed(file: str, reading: Reading) -> Encoding:
    samples = ", ".join(f"'{_sample(word)}'" for word in reading.words[:3])
    note = f"{file} is read as {reading.encoding}: {samples}. If that is wrong, name its **File encoding** in the plan."
    return Encoding(reading.encoding, note=note)


def _sample(word: str) -> str:
    return shorten(printable(word), 40)


def _chunks(path: Path) -> Iterator[bytes]:
    """The file in pieces that end where a line does."""
    with path.open("rb") as stream:
        while chunk := stream.read(CHUNK):
            yield chunk + stream.readline(CHUNK)


def _is_all_utf8(path: Path) -> bool:
    try:
        for _ in codecs.iterdecode(_chunks(path), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True
