"""The files that `init` writes."""

from pathlib import Path

import pytest
from helpers import cli, write

from autocodabench.compiler.kinds import KINDS
from autocodabench.core.errors import InputError
from autocodabench.planning.examples import DATA_MAKERS, example_data
from autocodabench.procedures.starters import example_named, write_example
from autocodabench.spec.spec_file import read_spec


def test_init_replaces_nothing():
    assert (cli("init", "manifest").returncode, Path("plans/wine.md").exists()) == (0, True)
    Path("manifest.yaml").write_text("mine")
    assert (cli("init", "manifest").returncode, Path("manifest.yaml").read_text()) == (2, "mine")


@pytest.mark.parametrize("name", dict.fromkeys([*KINDS, *DATA_MAKERS]))
def test_each_kind_has_an_example_with_two_test_sets_and_seeded_data(name):
    path = write_example(name, None)[0]
    spec = read_spec(path.read_text(), path.name).spec
    assert path == Path(name, "spec.yaml")
    assert (spec.task, spec.test_sets) == (name if name in KINDS else "classification", ("feedback", "final"))
    assert all(Path(name, file).read_bytes() == content for file, content in example_data(name).items())


@pytest.mark.parametrize(
    ("target", "spec"), [("a/b", "a/b/spec.yaml"), ("a/mine.yml", "a/mine.yml"), (".", "spec.yaml")]
)
def test_an_example_goes_into_a_folder_or_beside_a_named_spec(target, spec):
    written = write_example("ranking", Path(target))
    assert written == [Path(spec), Path(spec).with_name("results.csv")]
    assert all(path.is_file() for path in written)


@pytest.mark.parametrize(
    ("mine", "target"),
    [
        ("images/cat/1.png", None),
        ("images", None),
        ("demo/spec.yaml", "demo"),
        ("demo/shapes/star/1.png", "demo"),
        ("demo", "demo/below"),
    ],
)
def test_an_example_neither_replaces_files_nor_gets_among_them(mine, target):
    write(".", {mine: "mine"})
    with pytest.raises(InputError, match="is there already"):
        write_example("images", target and Path(target))
    assert {path: path.read_text() for path in Path().rglob("*") if path.is_file()} == {Path(mine): "mine"}


@pytest.mark.parametrize(
    ("word", "meant"),
    [("clasification", "classification"), ("Ranking", "ranking"), ("multi-label", "multilabel"), ("image", "images")],
)
def test_a_misspelt_kind_is_not_taken_for_a_path(word, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        example_named(word, has_path=False)


@pytest.mark.parametrize("word", ["", "mine", "ranking.yaml", "./ranking", "specs/ranking"])
def test_any_other_word_is_a_path_unless_one_follows(word):
    assert example_named(word, has_path=False) is None
    with pytest.raises(InputError, match="There is no example"):
        example_named(word, has_path=True)


def test_the_command_takes_a_kind_and_then_a_path():
    assert "autocodabench build 'my demo/spec.yaml'" in cli("init", "spec", "custom", "my demo").stdout
    assert Path("my demo/intervals.py").is_file()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [("spec rankign", "Did you mean 'ranking'"), ("spec ranking --data .", "own data"), ("plan a b", "one path")],
)
def test_the_command_writes_nothing_for_arguments_that_do_not_fit(arguments, said):
    done = cli("init", *arguments.split())
    assert (done.returncode, list(Path().iterdir())) == (2, []) and said in done.stderr
