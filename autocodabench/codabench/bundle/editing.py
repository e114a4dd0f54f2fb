"""Changing a copy of a bundle: its image, and code that may lie inside its inner zips."""

import json
import re
import tempfile
from pathlib import Path

import yaml

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.competition import YAML_FILE
from autocodabench.codabench.bundle.document import YamlError, load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import decode
from autocodabench.core.files import write_atomically


def set_image(bundle: Path, version: int, image: str) -> None:
    """Comments and layout survive, unless the file is so unusual that it must be written anew."""
    key = "docker_image" if version == 2 else "competition_docker_image"
    text = decode((bundle / YAML_FILE).read_bytes()) or ""
    wanted = load_yaml(text, YAML_FILE)[0].value | {key: image}
    line = f"{key}: {json.dumps(image)}"
    edited, count = re.subn(rf"(?m)^{key}\s*:.*$", lambda _: line, text)
    if not count:
        edited = f"{text.rstrip()}\n{line}\n"
    try:
        worked = load_yaml(edited, YAML_FILE)[0].value == wanted
    except YamlError:
        worked = False
    if not worked:
        edited = yaml.safe_dump(wanted, sort_keys=False, allow_unicode=True)
    write_atomically(bundle / YAML_FILE, edited)


def write_files(bundle: Path, changes: dict[str, bytes | None], scratch: Path) -> None:
    """None removes a file. 'program.zip/score.py' is a file inside that zip."""
    zipped: dict[Path, dict[str, bytes | None]] = {}
    for name, content in changes.items():
        path = bundle / name
        if archive := next((parent for parent in path.parents if parent.is_file()), None):
            inner_name = path.relative_to(archive).as_posix()
            zipped.setdefault(archive, {})[inner_name] = content
        elif content is None:
            path.unlink()
        else:
            write_atomically(path, content)
    for archive, inside in zipped.items():
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            unpacked = Tree.of(archive).extract(Path(folder))
            write_files(unpacked, inside, scratch)
            write_zip(Tree.of(unpacked), archive)


def difference(before: dict[str, bytes], after: dict[str, bytes]) -> dict[str, bytes | None]:
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
