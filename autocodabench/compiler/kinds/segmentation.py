"""Segmentation: a mask for each image."""

import io
from typing import cast

from PIL import Image, ImageChops

from autocodabench.compiler.facts import Doubt, Facts
from autocodabench.compiler.kinds.protocol import Baselines, TaskKind
from autocodabench.compiler.sets import StagedRow
from autocodabench.compiler.table.columns import TableRow
from autocodabench.compiler.table.files import FileColumn
from autocodabench.compiler.table.targets import Columns, Targets
from autocodabench.core.errors import InputError
from autocodabench.core.text import listing
from autocodabench.spec.model import Baseline, Spec

MAX_SHADES = 64  # of a mask that also uses white. More are the soft edges of one shape.
_AS_CLASSES = "Save it as a grey or palette PNG, with 0 for the background and one value for each class."


class Masks(Targets):
    """Its `tags` are the values other than 0 that the masks hold."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._images = next((columns.files[each] for each in columns.inputs if each in columns.files), None)
        if self._images is None:
            raise InputError("No input is a column of images. List that column under data.files.")
        self._files = columns.files[self.column] = FileColumn(self.column)
        self._values: set[int] = set()

    def see(self, row: TableRow) -> None:
        with self._files.opened(row, self._files.count(row)) as mask:
            self._files.see_image(mask)
            is_lossy = mask.format == "JPEG"
            values = _values_in(mask)
        if is_lossy or values is None:
            cause = "is a JPEG, which blurs a mask" if is_lossy else "is in colour, or has values beyond 0 to 255"
            raise self._files.error(row, cause, _AS_CLASSES)
        if 255 in values and len(values) > MAX_SHADES:
            raise self._files.error(row, f"has {len(values)} shades of grey", _AS_CLASSES)
        shape = self._images and self._images.last_shape
        if shape and shape != mask.size:
            cause = f"is {mask.width} × {mask.height} pixels, but its image is {shape[0]} × {shape[1]}"
            raise self._files.error(row, cause, "Give both one size.")
        self._values |= values - {0}

    def settle(self) -> list[str]:
        self.tags = list(map(str, sorted(self._values)))
        if not self.tags:
            raise InputError(f"Every mask in '{self.column.name}' is empty. Check data.target.")
        if len(self.tags) == 1:
            return [f"Masks have one class: their value {self.tags[0]} is read as 1."]
        if 255 in self._values and max(self._values - {255}) < MAX_SHADES:
            message = "The masks' value 255 is scored as a class, though it often marks pixels to ignore."
            fix = "If it does, give a metric of your own that leaves those pixels out."
            self.doubts.append(Doubt(field="data.target", message=message, fix=fix))
        return [f"Each value of the masks is a class of its own: {listing(self.tags)}."]

    def value(self, row: TableRow) -> str:
        return str(self._files.path(row))


class Segmentation(TaskKind):
    """Models and metrics get lists of arrays."""

    takes_lists = True

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        return Masks(spec, columns)

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> bytes:
        saved = io.BytesIO()
        with Image.open(row.target) as mask:
            Image.new("L", mask.size).save(saved, "PNG")
        return saved.getvalue()

    def sample_suffix(self, facts: Facts) -> str:
        return ".png"

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        return Baselines(Baseline(name="brightness"), Baseline(name="background"))


def _values_in(mask: Image.Image) -> set[int] | None:
    """None if they are not the numbers of classes."""
    first, *others = [mask]
    if mask.mode in ("LA", "RGB", "RGBA"):  # grey is often saved as three equal colours
        first, *others = [mask.getchannel(name) for name in mask.getbands() if name != "A"]
    if len(first.getbands()) > 1 or any(ImageChops.difference(first, other).getbbox() for other in others):
        return None
    counted = first.convert("I").getcolors(256) if first.mode.startswith("I") else first.getcolors(256)
    if counted is None:
        return None
    values = {cast(int, value) for _, value in counted}
    if mask.mode == "1":
        return {255 if value else 0 for value in values}
    return set(map(int, values)) if values <= set(range(256)) else None
