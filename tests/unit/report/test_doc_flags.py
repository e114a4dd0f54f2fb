"""Every command in a fenced block of the docs is a real one, with real flags. None is run."""

import re
import shlex
from itertools import takewhile

import pytest
import typer
from helpers import ROOT

from flows.run import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CLI = typer.main.get_command(app)


def commands_in(text):
    """The words after each `autocodabench` that starts a command, up to a comment or a shell operator."""
    for block in re.findall(r"(?ms)^ *```\w*\n(.*?)^ *```", text):
        block = block.replace("\\\n", " ")
        for start in re.finditer(r"(?m)(?:^|run:|&&|\|) *(?:\w+=\S* +)*autocodabench +", block):
            words = shlex.shlex(block[start.end() :] + "\n", posix=True, punctuation_chars="();<>|&\n")
            words.whitespace, words.whitespace_split, words.commenters = " ", True, ""
            yield list(takewhile(lambda word: not re.fullmatch(r"#.*|[();<>|&\n]+", word), words))


def faults_of(words):
    command, words = CLI, list(words)
    while hasattr(command, "get_command") and words and not words[0].startswith("-"):
        name = words.pop(0)
        command = command.get_command(typer.Context(command), name)
        if command is None:
            return [name]
    known = {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
    flags = [word.partition("=")[0] for word in words if re.match(r"--?[A-Za-z]", word)]
    return [flag for flag in flags if flag not in known]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_real_commands_and_flags(page):
    assert [(words, faults) for words in commands_in(page.read_text()) if (faults := faults_of(words))] == []


@pytest.mark.parametrize(
    ("block", "faults"),
    [
        ("autocodabench biuld plan.md", ["biuld"]),
        ("autocodabench image pull NAME", ["pull"]),
        ("autocodabench build plan.md \\\n    --fast  # it's not --slow", ["--fast"]),
        ("- run: autocodabench validate bundle --quick", ["--quick"]),
        ("autocodabench approach P --agent 'mini\n  --yolo' --fast | tee --append log\nls --all", ["--fast"]),
        ("A=1 autocodabench image push NAME --from=OTHER", []),
    ],
)
def test_a_wrong_command_or_flag_is_noticed(block, faults):
    assert [faults_of(words) for words in commands_in(f"```text\n{block}\n```\n")] == [faults]
