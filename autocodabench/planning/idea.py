"""What a plan is made from: a sentence, a text file or a PDF."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError, LimitExceeded
from autocodabench.core.text import printable, shorten

MAX_CHARACTERS = 100_000
MAX_PDF_BYTES = 20 * 1024**2
MAX_PAGES = 50
MAX_PAGE_BYTES = 4 * 1024**2  # of a page's drawing commands, unpacked
FEWEST_LETTERS = 20  # a page with fewer has at most a number or a stamp
AS_TEXT = "Save the proposal's text as Markdown, and give that file."
_DOCUMENT = re.compile(r"[^\n]*\.(md|markdown|txt|pdf|docx?|odt|rtf|tex)|[!-~]+", re.I)


@dataclass(frozen=True)
class Idea:
    """The organiser's own words. Quotes, links and references are looked up in them."""

    text: str
    unread_pages: tuple[int, ...] = ()  # of a PDF: those without text


def file_named_by(idea: str) -> Path | None:
    """None for a sentence. A mistyped file name is still a file, so that it is never taken for an idea."""
    try:
        path = Path(idea).expanduser().absolute()
        return path if _DOCUMENT.fullmatch(idea) or path.exists() else None
    except (OSError, RuntimeError):  # too long for a path, or it starts with a ~ that is nobody's home
        return None


def read_idea(idea: str) -> Idea:
    file = file_named_by(idea)
    name = str(file or "The idea")
    if file is None:
        read = Idea(printable(idea))
    elif _is_pdf(file):
        read = _read_pdf(file)
    else:
        read = Idea(printable(read_text(file, "the proposal")))
    if not read.text.strip():
        raise InputError(f"{name} is empty. Say what the competition is about.")
    _require_short(name, len(read.text))
    return read


def _is_pdf(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(5) == b"%PDF-" or file.suffix.lower() == ".pdf"


def _require_short(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitExceeded(name, f"It has over {MAX_CHARACTERS:,} characters, the limit for an idea.", "Shorten it.")


def _read_pdf(file: Path) -> Idea:
    if file.stat().st_size > MAX_PDF_BYTES:
        raise LimitExceeded(str(file), "It is larger than 20 MiB, the limit for a PDF.", AS_TEXT)
    try:
        pages = _pages_of(file)
    except InputError:
        raise
    except Exception as error:  # pypdf raises all kinds on a damaged file
        cause = shorten(printable(str(error)), 100)
        raise InputError(f"{file} cannot be read as a PDF ({cause}). Export it again.") from None
    unread = [number for number, text in enumerate(pages, 1) if sum(map(str.isalpha, text)) < FEWEST_LETTERS]
    if len(unread) == len(pages):
        raise InputError(f"{file} holds no text, so it is probably a scan. Run text recognition (OCR) on it first.")
    return Idea("\n\n".join(pages), tuple(unread))


def _pages_of(file: Path) -> list[str]:
    from pypdf import PdfReader  # slow to import

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of every flaw that it mends
    reader = PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError(f"{file} is locked with a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise LimitExceeded(str(file), f"It has over {MAX_PAGES} pages, the limit for a PDF.", "Leave some out.")
    pages = []
    for number, page in enumerate(reader.pages, 1):
        drawing = page.get_contents()
        if drawing is not None and len(drawing.get_data()) > MAX_PAGE_BYTES:
            raise LimitExceeded(str(file), f"Page {number} unpacks to over 4 MiB, the limit for a page.", AS_TEXT)
        pages.append(printable(page.extract_text()))
        _require_short(str(file), sum(map(len, pages)))
    return pages
