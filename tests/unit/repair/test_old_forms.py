import ast
import builtins
from pathlib import Path

import pytest

from autocodabench.repair import inside
from autocodabench.repair.old_forms import OLD_FORM, with_old_forms, without_old_forms
from autocodabench.repair.script import Script
from autocodabench.repair.table.porting import as_ported

STATEMENTS = [
    statement
    for home in Path(inside.__file__).parent.glob("old_*.py")
    for statement in ast.parse(home.read_bytes()).body[1:]
]
NAMES = [each.name for each in STATEMENTS if isinstance(each, ast.FunctionDef | ast.ClassDef)]


def test_each_name_is_ours_and_means_one_thing():
    imports = [each for each in STATEMENTS if isinstance(each, ast.Import | ast.ImportFrom)]
    aliases = {ast.unparse(each): each.names[0].asname for each in imports if not getattr(each, "level", 0)}
    names = [*NAMES, *aliases.values()]
    assert len(set(names)) == len(names) and all(name.startswith(OLD_FORM) for name in names)


@pytest.mark.parametrize("head", ["", "from numpy import *\n"])
def test_the_copies_bring_all_that_they_need_and_go_without_a_trace(head):
    script = head + ", ".join(NAMES) + "\n"
    complete = with_old_forms(script)
    read = Script(complete, ast.parse(complete))
    free = {node.id for node in read.find(ast.Name) if read.is_free(node)}
    assert free <= ({"super"} if head else set(dir(builtins)))
    assert with_old_forms(complete) == complete and without_old_forms(complete) == script


@pytest.mark.parametrize(
    "script",
    [
        "list = range = None\nresult = _old_range(2)",
        "def take():\n    global list\n    list = None\ntake()\nresult = _old_range(2)",
        "range = None\nresult = list(_old_Six.moves.xrange(2))",
        "text = '''\n'''; result = _old_range(2)",
        "unused = [_old_range for _old_range in 'a']\nresult = _old_range(2)",
        "@(lambda function: function())\ndef result():\n\treturn _old_range(2)",
    ],
)
def test_a_copy_works_in_any_script(script):
    space = {}
    exec(with_old_forms(script), space)
    assert space["result"] == [0, 1]


def test_comments_keep_their_places():
    assert with_old_forms("#!/bin/python\n_old_range(2)\n").startswith("#!/bin/python\ndef ")
    assert with_old_forms("a = 1\n# Two.\n_old_range(2)\n").endswith("\n# Two.\n_old_range(2)\n")


def test_a_changed_old_form_is_the_authors_code():
    changed = with_old_forms("_old_gcd(4, 6)\n").replace("return a", "return 1")
    assert without_old_forms(changed) == with_old_forms(changed) == as_ported(changed, with_caveats=False) == changed
