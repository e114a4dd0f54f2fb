"""What the digest of a data folder depends on."""

from pathlib import Path

from helpers import write

from autocodabench.core import digests
from autocodabench.core.settings import settings


def test_a_link_to_another_folder_is_other_data():
    data = write("data", {"v1/rows.csv": "1", "v2/rows.csv": "2"})
    found = set()
    for version in ("v1", "v2"):
        Path(data, "current").symlink_to(version)
        found.add(digests.data_digest(data))
        Path(data, "current").unlink()
    assert len(found) == 2


def test_a_cache_from_a_newer_release_is_passed_over(monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", -1)
    data = write("data", {"rows.csv": "1"})
    first = digests.data_digest(data)
    (cache,) = (settings().home / "digests").iterdir()
    cache.write_text('{"format": 99}')
    assert digests.data_digest(data) == first
