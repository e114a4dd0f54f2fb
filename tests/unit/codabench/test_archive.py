"""A large file is deflated in blocks, and still makes an ordinary zip."""

import random
import zipfile
from pathlib import Path

import pytest

from autocodabench.codabench.bundle import archive, deflating
from autocodabench.codabench.bundle.tree import Tree, bytes_entry


def packed(content, name="bundle.zip"):
    files = {"a.txt": b"before", "large.csv": content, "z.txt": b"after"}
    archive.write_zip(Tree("bundle", {name: bytes_entry(each) for name, each in files.items()}), Path(name))
    return Path(name)


@pytest.mark.parametrize("size", [archive.LARGE_BYTES - 1, archive.LARGE_BYTES, 2 * archive.LARGE_BYTES + 12_345])
def test_a_large_file_unpacks_as_it_was(size):
    content = random.Random(0).randbytes(size // 2 + 1).hex().encode()[:size]
    path = packed(content)
    with zipfile.ZipFile(path) as opened:
        assert [opened.read(name) for name in opened.namelist()] == [b"before", content, b"after"]
    assert path.stat().st_size < 0.7 * size


def test_the_bytes_do_not_depend_on_the_cores(monkeypatch):
    content = b"1,2,3\n" * archive.LARGE_BYTES
    blocks = []
    deflated = deflating._deflated
    monkeypatch.setattr(deflating, "_deflated", lambda block: blocks.append(len(block)) or deflated(block))
    zips = []
    for threads in (1, 7):
        monkeypatch.setattr(archive, "THREADS", threads)
        monkeypatch.setattr(deflating, "THREADS", threads)
        zips.append(packed(content).read_bytes())
    assert zips[0] == zips[1]
    assert sum(blocks) == 2 * len(content)  # a new Python may no longer take our compressor
