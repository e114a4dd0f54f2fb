"""Asking what a submission's age means, with no container."""

import textwrap

from autocodabench.codabench.bundle.tree import Tree, bytes_entry
from autocodabench.repair.dating.old_code import OldCode
from autocodabench.repair.interface import Interface
from autocodabench.repair.probe import Answers
from autocodabench.repair.sources import code_of

MODEL = "\n\nclass Model:\n    def fit(self, X, y): pass\n    def predict(self, X): pass\n"


class ImageThatHas:
    """In place of a probe."""

    def __init__(self, python="3.11.2", packages=("scikit-learn==1.9.1",)):
        self._answers = Answers(python=python, packages=list(packages))

    def ask(self, image):
        return self._answers


def old_code_of(files, **image):
    """What reformat knows of these files' age, and their code."""
    contents = {name: textwrap.dedent(each).encode() if isinstance(each, str) else each for name, each in files.items()}
    tree = Tree("submission", {name: bytes_entry(content) for name, content in contents.items()})
    return OldCode(tree, Interface(takes_code=True), ImageThatHas(**image), "image"), code_of(tree)


def ported(files, **image):
    """The repair that their age calls for. Asking again must change nothing."""
    old_code, code = old_code_of(files, **image)
    repair = old_code.to_python3(code)
    repair = repair.then(old_code.pin_defaults(repair.files))
    for again in (old_code.to_python3(repair.files), old_code.pin_defaults(repair.files)):
        assert (again.files, again.deviations) == (repair.files, [])
    assert old_code.why_it_computes_otherwise(repair.files) == ""
    return repair


def caveats(repair):
    return " ".join(each.caveat for each in repair.deviations if each.caveat)
