"""What every file tool shares: paths that stay in their folder, pages of text, and exact replacement."""

import posixpath
from pathlib import Path

from autocodabench.compiler.rendering import as_notebook
from autocodabench.core.decoding import decode
from autocodabench.core.errors import ToolRefused
from autocodabench.repair.sources import is_notebook

PAGE = 12_000
MAX_WRITTEN = 1024**2


def relative(path: str) -> str:
    plain = posixpath.normpath(path.replace("\\", "/"))
    parts = plain.split("/")
    leaves_folder = not parts[0] or ".." in parts
    too_long = len(parts) > 20 or any(len(part.encode("utf-8", "replace")) > 200 for part in parts)
    if leaves_folder or too_long or not plain.isprintable():
        raise ToolRefused(f"{path!r} is not a relative path inside the folder.")
    return plain


def inside(root: Path, path: str) -> Path:
    place = root
    for part in relative(path).split("/"):
        place /= part
        if place.is_symlink() or (part.startswith(".") and part != "."):
            raise ToolRefused(f"{path} is a link or a hidden file.")
    return place


def page_of(content: bytes, offset: int, size: int | None = None) -> str:
    text = decode(content)
    if text is None:
        return f"A binary file of {size or len(content):,} bytes. Look at it with a program."
    end = offset + PAGE
    page = text[max(0, offset) : end]
    partly_read = (size or 0) > len(content)
    if len(text) > end or partly_read:
        return f"{page}\n[more from offset {end}]"
    return page


def as_content(path: str, text: str) -> bytes:
    if len(text) > MAX_WRITTEN:
        raise ToolRefused("That is over 1 MiB of text.")
    if is_notebook(path) and not text.lstrip().startswith("{"):
        if not text.startswith("# %%"):
            text = f"# %%\n{text}"
        text = as_notebook(text)
    return text.encode("utf-8", "replace")


def replaced(content: bytes, old: str, new: str) -> str:
    text = decode(content) or ""
    if not old or text.count(old) != 1:
        raise ToolRefused(
            f"`old` must occur exactly once, and occurs {text.count(old)} times. Read the file, and quote more or less"
            " of it."
        )
    return text.replace(old, new)
