"""Columns of paths. Each file is found and opened once, so that a missing or damaged one is named."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from autocodabench.compiler.facts import FileFacts
from autocodabench.compiler.table.columns import TableColumn, TableRow
from autocodabench.compiler.table.names import follow
from autocodabench.core.errors import InputError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".pgm", ".ppm", ".tif", ".tiff"}
_IN_CONTAINER = r"^/(?:in|out)put/"  # where a `prepare` script saw the file
_SAME_FORMAT = {".jpeg": ".jpg", ".tiff": ".tif"}


def locate(name: str, folders: list[Path]) -> Path:
    """In the first folder that has it. A table may come from anywhere, so its paths may not lead out of them."""
    relative = Path(re.sub(_IN_CONTAINER, "", name).replace("\\", "/"))
    with suppress(OSError, ValueError, RuntimeError):  # it is no path at all
        exact = (folder / each for each in (name, relative) for folder in folders)
        alike = (follow(folder, relative) for folder in folders if not relative.is_absolute())
        found = next((path for paths in (exact, alike) for path in paths if path and path.is_file()), None)
        if found and any(found.resolve().is_relative_to(folder.resolve()) for folder in folders):
            return found
        if found:
            raise InputError(f"leads out of {folders[0]}. Copy it there, or give a folder that holds it as data.root")
    raise InputError(f"is not in {folders[0]}. Correct the path, or give the folder that it starts from as data.root")


def names_a_file(cell: str, folders: list[Path]) -> bool:
    with suppress(InputError):
        return bool(re.search(r"\w\.[A-Za-z]\w{1,5}$", cell[-20:]) and locate(cell, folders))
    return False


def neutral_suffix(path: Path) -> str:
    """One spelling for each format, as another may tell where a file came from. Anything odd is left out."""
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix == ".gz" else ""
    if inner in (".nii", ".tar", ".csv", ".json", ".txt"):
        return inner + suffix
    is_plain = suffix[1:].isascii() and suffix[1:].isalnum() and not suffix[1:].isdigit() and len(suffix) < 10
    return _SAME_FORMAT.get(suffix, suffix) if is_plain else ""


class FileColumn:
    """What has been seen of the files of one column."""

    def __init__(self, column: TableColumn) -> None:
        self.column = column
        self.last_shape: tuple[int, int] | None = None  # of the row seen last, if its file is an image
        self._suffixes = Counter[str]()
        self._size = self._images = 0
        self._shapes: set[tuple[int, int]] = set()
        self._modes: set[str] = set()
        self._first_other: InputError | None = None

    def path(self, row: TableRow) -> Path:
        cell = row.cells[self.column.position]
        if not cell:
            raise row.error(f"the column '{self.column.name}' names no file", "Fill it in, or remove the row.")
        try:
            return locate(cell, row.folders)
        except InputError as error:
            raise InputError(f"{row.place}: the file {cell} {error}.") from None

    def see(self, row: TableRow) -> None:
        path = self.count(row)
        self.last_shape = None
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            fix = "Remove it, or convert it."
            self._first_other = self._first_other or self.error(row, "is no image, unlike most other files", fix)
        elif not _is_special_tiff(path):
            with self.opened(row, path) as image:
                self.see_image(image)
                image.draft(None, (1, 1))  # a JPEG is then read to its end without being decoded in full
                image.load()

    def count(self, row: TableRow) -> Path:
        path = self.path(row)
        size = path.stat().st_size
        try:
            path.open("rb").close()
        except OSError as error:
            raise self.error(row, f"cannot be read ({error.strerror})", "Correct its permissions.") from None
        if not size:
            raise self.error(row, "is empty", "Replace it, or remove the row.")
        self._size += size
        self._suffixes[neutral_suffix(path)] += 1
        return path

    def see_image(self, image: Image.Image) -> None:
        self._images += 1
        self.last_shape = image.size
        self._modes.add(image.mode)
        if len(self._shapes) < 2:
            self._shapes.add(image.size)

    @contextmanager
    def opened(self, row: TableRow, path: Path) -> Iterator[Image.Image]:
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
                yield image
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            cause = "it is in no known format" if isinstance(error, UnidentifiedImageError) else error
            raise self.error(row, f"cannot be read as an image ({cause})", "Replace it, or remove it.") from None

    def facts(self) -> FileFacts:
        count = self._suffixes.total()
        if self._first_other and 2 * self._images > count:
            raise self._first_other
        return FileFacts(
            holds="images" if self._images == count else "text" if set(self._suffixes) == {".txt"} else "other",
            count=count,
            size=self._size,
            suffix=self._suffixes.most_common(1)[0][0],
            has_one_shape=len(self._shapes) < 2,
            has_one_mode=len(self._modes) < 2 and "P" not in self._modes,
        )

    def error(self, row: TableRow, cause: str, fix: str) -> InputError:
        return row.error(f"the file {row.cells[self.column.position]} {cause}", fix)


def _is_special_tiff(path: Path) -> bool:
    """Satellites and microscopes write kinds of TIFF that only their own libraries read."""
    if neutral_suffix(path) != ".tif":
        return False
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path):
            return False
    except (OSError, Image.DecompressionBombError):
        with path.open("rb") as file:
            return file.read(2) in (b"II", b"MM")
