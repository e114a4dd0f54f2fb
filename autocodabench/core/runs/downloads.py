"""The files that a run's links lead to. They are copies, so no later run and no edit changes them.

downloads/runs/<id of the flow run>.json   the name and the hash of each file of that run
downloads/files/<hash>                     each content once, however many runs have it
"""

import shutil
from pathlib import Path
from uuid import UUID

from autocodabench.core.files import hash_file, replacing, write_json
from autocodabench.core.results import Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.settings import settings


class KeptFiles(Record):
    """The files of one run. A stored format."""

    format: int = FORMAT
    hashes: dict[str, str] = {}  # by the name in the link


def downloads_folder() -> Path:
    chosen = settings().downloads
    return Path(chosen).expanduser().absolute() if chosen else settings().home / "downloads"


def keep_content(file: Path, known_hash: str | None = None) -> str | None:
    """Return the hash of the copy, or None if the file is no longer the one with `known_hash`."""
    sha256 = known_hash or hash_file(file)
    kept = _content(sha256)
    if kept.is_file():
        return sha256
    downloads_folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # a bundle's zip holds its hidden labels
    try:
        with replacing(kept, durable=False) as copy:
            shutil.copyfile(file, copy)
            if hash_file(copy) != sha256:
                raise _Changed
    except _Changed:
        return None
    return sha256


def keep_list(run: UUID, hashes: dict[str, str]) -> None:
    """Those of the run's earlier tries stay."""
    earlier = read_model(_list_of(run), KeptFiles) or KeptFiles()
    write_json(_list_of(run), KeptFiles(hashes=earlier.hashes | hashes).model_dump())


def kept_files(run: UUID) -> dict[str, Path]:
    """Each copy, by the name in its link."""
    kept = read_model(_list_of(run), KeptFiles) or KeptFiles()
    return {name: _content(sha256) for name, sha256 in kept.hashes.items()}


def all_kept() -> list[Path]:
    """Only names that we give, as the folder may be one that the user chose."""
    lists = downloads_folder().glob("runs/????????-????-????-????-????????????.json")
    contents = downloads_folder().glob("files/" + "[0-9a-f]" * 64)
    return [*lists, *contents]


class _Changed(Exception):
    """Discards a copy whose original was changed."""


def _list_of(run: UUID) -> Path:
    return downloads_folder() / "runs" / f"{run}.json"


def _content(sha256: str) -> Path:
    return downloads_folder() / "files" / Path(sha256).name
