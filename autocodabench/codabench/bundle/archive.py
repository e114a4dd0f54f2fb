"""Flat zips without clutter, the same bytes for the same files."""

import posixpath
import shutil
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autocodabench.codabench.bundle.deflating import THREADS, BlockCompressor
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.files import replacing

LARGE_BYTES = 8 * 1024**2  # a file of this size is packed quickly, not tightly, as every small edit zips it again
_PACKED_ALREADY = (".zip", ".gz", ".bz2", ".xz", ".png", ".jpg", ".jpeg", ".parquet")


def write_zip(tree: Tree, target: Path) -> None:
    occupied = {posixpath.dirname(name) for name in [*tree.files, *tree.folders]}
    with replacing(target) as partial, zipfile.ZipFile(partial, "w") as archive, ThreadPoolExecutor(THREADS) as pool:
        for folder in sorted(tree.folders - occupied):
            archive.writestr(_member(folder + "/", stat.S_IFDIR | 0o755), b"")
        for name, entry in tree.files.items():
            member = _member(name, stat.S_IFREG | 0o644)
            member.file_size = entry.size  # lets zipfile choose the 64-bit form
            if not name.lower().endswith(_PACKED_ALREADY):
                member.compress_type = zipfile.ZIP_DEFLATED
            with tree.open(name) as source, archive.open(member, "w") as packed:
                if entry.size >= LARGE_BYTES and member.compress_type == zipfile.ZIP_DEFLATED:
                    packed._compressor = BlockCompressor(pool)  # type: ignore[attr-defined]  # it has no public name
                shutil.copyfileobj(source, packed, 1024**2)


def _member(name: str, mode: int) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
    member.create_system = 3
    member.external_attr = mode << 16
    return member
