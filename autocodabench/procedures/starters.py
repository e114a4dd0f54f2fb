"""Files to start from: copies of the examples, and a spec that is drafted from data."""

import os
from pathlib import Path

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.errors import InputError
from autocodabench.core.files import write_atomically
from autocodabench.core.text import did_you_mean, listing, nearest
from autocodabench.planning.draft import draft_spec, example_spec
from autocodabench.planning.examples import DATA_MAKERS, example_data

_HERE = Path(__file__).parents[1]
EXAMPLES = (
    _HERE / "examples" if (_HERE / "examples").is_dir() else _HERE.parent / "examples"
)  # in a wheel, or a checkout
DEFAULT_NAMES = {"plan": "plan.md", "spec": "spec.yaml", "problem": "problem", "manifest": "manifest.yaml"}


def write_starter(kind: str, target: Path) -> list[Path]:
    """Nothing that is there already is replaced."""
    plan = EXAMPLES / "plans" / "wine.md"
    if kind == "problem":
        copies = {
            target / name: EXAMPLES / "circle-packing" / name for name in Tree.of(EXAMPLES / "circle-packing").files
        }
    else:
        copies = {target: plan if kind == "plan" else EXAMPLES / "manifest.yaml"}
    if kind == "manifest" and not any(target.parent.glob("plans/*.md")):
        copies[target.parent / "plans" / plan.name] = plan
    if taken := [path for path in copies if path.exists()]:
        raise InputError(f"{listing(taken, 3)} is there already. Give another path.")
    for path, source in copies.items():
        write_atomically(path, source.read_bytes())
    return list(copies)


def write_spec(target: Path, data: Path | None) -> None:
    """A draft from the data, or without data a working example."""
    if os.path.lexists(target):
        raise InputError(f"{target} is there already. Give another path.")
    write_atomically(target, draft_spec(data) if data else example_spec())


def example_named(word: str, *, has_path: bool) -> str | None:
    """What follows `init spec` is a kind, or else a path. A bare word that is nearly a kind is taken for a slip."""
    if word in DATA_MAKERS:
        return word
    kinds = f"The kinds are {listing(DATA_MAKERS)}."
    if has_path:
        raise InputError(f"There is no example '{word}'. {did_you_mean(word, DATA_MAKERS, kinds)}")
    if not {".", "/"} & set(word) and (meant := nearest(word, DATA_MAKERS)):
        raise InputError(
            f"There is no example '{word}'. Did you mean '{meant}'? For a file of that name, add ./ in front."
        )
    return None


def write_example(name: str, target: Path | None) -> list[Path]:
    """`target` is a folder, or a YAML file in one. Returns the spec, then the files and folders beside it."""
    spec = target or Path(name)
    if spec.suffix.lower() not in (".yaml", ".yml"):
        spec /= DEFAULT_NAMES["spec"]
    source = EXAMPLES / "specs" / name
    files = {file: (source / file).read_bytes() for file in Tree.of(source).files} | example_data(name)
    files = {spec.name: files.pop("spec.yaml"), **files}
    folder = spec.parent
    entries = list(dict.fromkeys(folder / Path(file).parts[0] for file in files))
    # A folder of the user's may well be called `images`, and made-up data must not get among theirs.
    wanted = entries if target else [folder]
    in_the_way = [path for path in (folder, *folder.parents) if not path.is_dir()]
    if taken := [path for path in dict.fromkeys([*wanted, *in_the_way]) if os.path.lexists(path)]:
        raise InputError(f"{listing(taken, 3)} is there already. Give another path.")
    for file, content in files.items():
        write_atomically(folder / file, content, durable=False)
    return entries
