"""Reference files that participants get a copy of. Only files of the same size are read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from PIL import Image

from autocodabench.audit.leaks.files import File, Part
from autocodabench.audit.leaks.labels import secret_files
from autocodabench.audit.leaks.revealing import REMOVE
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding

ALIKE_BY_CHANCE = 2048  # bytes. Two rows may well have the same small answer or mask.


class Secrets:
    """The reference files by size."""

    def __init__(self, references: list[Part]) -> None:
        self._by_size: dict[int, list[tuple[File, Part]]] = defaultdict(list)
        self._by_digest: dict[str, dict[str, tuple[File, Part]]] = defaultdict(dict)
        for reference in references:
            for file in secret_files(reference):
                self._by_size[file.size].append((file, reference))

    def copies_in(self, part: Part) -> Iterator[list[tuple[File, File]]]:
        """Pairs of a copy and its original, a list for each folder of the originals."""
        by_shelf: dict[tuple[str, str], list[tuple[File, File]]] = defaultdict(list)
        needed: dict[tuple[str, str], float] = {}
        for file in part.files:
            for original, reference in self._originals_of(file):
                is_doubtful = reference.is_one_of_many(original) and original.size < ALIKE_BY_CHANCE
                if original.shown != file.shown and (not is_doubtful or original.stem == file.stem):
                    by_shelf[original.shelf].append((file, original))
                    needed[original.shelf] = 0.9 * reference.shelves[original.shelf] if is_doubtful else 1
        for shelf, pairs in by_shelf.items():
            if len(pairs) >= needed[shelf] and not all(_is_blank_image(file) for file, _ in pairs):
                yield pairs

    def _originals_of(self, file: File) -> list[tuple[File, Part]]:
        if file.size not in self._by_size:
            return []
        while self._by_size[file.size]:
            original, reference = self._by_size[file.size].pop()
            self._by_digest[original.digest][original.stem] = (original, reference)
        by_stem = self._by_digest.get(file.digest)
        return [by_stem.get(file.stem) or next(iter(by_stem.values()))] if by_stem else []


def copy_finding(pairs: list[tuple[File, File]], how: str) -> Finding:
    file, original = pairs[0]
    more = f" The same goes for {len(pairs) - 1:,} more there." if len(pairs) > 1 else ""
    return finding("label-leak", f"This is a copy of {original.shown}, and {how}.{more}", REMOVE, file.shown)


def _is_blank_image(file: File) -> bool:
    """Any two empty masks of one size are the same file."""
    with file.tree.open(file.name) as raw, suppress(OSError, ValueError, Image.DecompressionBombError):
        return file.name.lower().endswith(".png") and Image.open(raw).getcolors(1) is not None
    return False
