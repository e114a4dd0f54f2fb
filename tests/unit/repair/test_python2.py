import json
import os
import subprocess
import sys

import pytest
from helpers import CASES, notebook, write
from old_submissions import MODEL, caveats, old_code_of, ported

from autocodabench.repair.dating.age import signs_of_age

PROGRAMS = sorted((CASES / "python2").glob("*.py"))
HALVES = "half = len([1, 2, 3]) / 2\n"


def output_of(files, script="model.py"):
    done = subprocess.run([sys.executable, script], cwd=write("ported", files), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_port_prints_what_python_2_printed(program):
    repair = ported({"model.py": program.read_bytes()})
    assert output_of(repair.files) == program.with_suffix(".out").read_text()
    assert caveats(repair) == ""
    assert len({each.original for each in repair.deviations}) == len(repair.deviations)


@pytest.mark.parametrize(
    "code",
    [
        "print 'a'",
        "try: pass\nexcept ValueError, error: pass",
        "if 1:\n\tx = 1\n        y = 2",
        "for each in xrange(2): pass",
        "print ('%d') % 1",
        "import cPickle",
        "sorted([], cmp=max)",
        "zip([1], [2])[0]",
        "try:\n    for each in xrange(2): pass\nexcept: pass",
        "from itertools import izip",
        "import sys\nsys.maxint",
        "{}.has_key(1)",
        "table = {}\ntable.iteritems()",
        "import sys\nprint >> sys.stderr, 1",
        "from __future__ import print_function\nunicode(1)",
    ],
)
def test_these_prove_python_2(code):
    old_code, files = old_code_of({"model.py": HALVES + code + MODEL})
    assert "Python 2" in old_code.why_it_computes_otherwise(files)
    assert b"_old_div(len([1, 2, 3]), 2)" in old_code.to_python3(files).files["model.py"]
    assert signs_of_age(files).startswith("model.py, line ")


@pytest.mark.parametrize(
    "code",
    [
        "print('a')",
        "from __future__ import print_function",
        "xrange = range\nxrange(2)",
        "try: xrange\nexcept NameError: pass",
        "try: import cPickle as pickle\nexcept ImportError: import pickle\npickle.load",
        "import sys\nif sys.version_info[0] < 3: text = unicode",
        "text = unicode if PY2 else str",
        "from six.moves import xrange\nxrange(2)",
        "from past.builtins import *\nxrange(2)",
        "from functools import *\nreduce(max, [1])",
        "def columns(frame): return frame.iteritems()",
        "class Table:\n    def has_key(self, key): pass\nTable().has_key(1)",
        "def forgotten(): return f'{xrange(2)}'",
        "print 'a', f'{half}'",
        "def broken(:",
    ],
)
def test_these_do_not(code):
    old_code, files = old_code_of({"model.py": HALVES + code + MODEL})
    assert (old_code.why_it_computes_otherwise(files), old_code.to_python3(files).files) == ("", files)
    assert signs_of_age(files) == ""


def test_a_stray_script_proves_nothing_but_earns_a_warning():
    old_code, files = old_code_of({"model.py": HALVES + MODEL, "plot.py": "print 'a'"})
    assert old_code.to_python3(files).files == files
    assert [(each.severity, each.place) for each in old_code.findings] == [("warning", "model.py:1")]


def test_a_module_of_the_same_name_elsewhere_is_not_reached():
    files = {"model.py": "import tools" + MODEL, "tools.py": HALVES, "old/tools.py": "print 'a'"}
    assert ported(files).deviations == []


def test_proof_in_an_imported_file_covers_the_others():
    files = {
        "model.py": "from pack import first\nprint(first.both(), 7 / 2)" + MODEL,
        "pack/__init__.py": "",
        "pack/first.py": "import os, second, inner.third\nfrom second import two\ndef both(): return second.two + two + inner.third.three",
        "pack/second.py": "print 'loaded'\ntwo = 5 / 2",
        "pack/inner/__init__.py": "",
        "pack/inner/third.py": "three = 3",
        "new.py": "print(f'{7 / 2}')",
    }
    repair = ported(files)
    assert output_of(repair.files) == "loaded\n(7, 3)\n"
    assert repair.files["new.py"].decode() == files["new.py"]


def test_a_wrapper_or_a_models_edit_is_not_ported_again():
    old_code, files = old_code_of({"model.py": "print 'a'\n" + HALVES + MODEL})
    once = old_code.to_python3(files).files["model.py"]
    later = {"submitted_model.py": once + b"print(1, 2 / 3)\n", "model.py": b"share = 1 / 2\n"}
    assert old_code.to_python3(later).files == later


def test_a_file_that_was_edited_before_its_port_is_still_ported():
    old_code, files = old_code_of({"team/model.py": "import missing, cPickle\n" + HALVES + MODEL})
    edited = {"model.py": files["team/model.py"].replace(b"missing, ", b"")}
    assert b"_old_div(" in old_code.to_python3(edited).files["model.py"]


def test_a_notebook_keeps_its_cells_and_magics():
    cells = ["%%bash\necho 1 / 2", "%matplotlib inline\nprint 'a', 7 / 2", "!ls\nrows = range(2)" + MODEL]
    repair = ported({"work.ipynb": notebook(*cells)})
    sources = ["".join(cell["source"]) for cell in json.loads(repair.files["work.ipynb"])["cells"]]
    assert sources[0] == cells[0] and sources[1].startswith("%matplotlib inline\n") and sources[2].startswith("!ls\n")
    assert output_of({"model.py": sources[1].partition("\n")[2]}) == "a 3\n"
    assert "work.ipynb, cell 2, line 2" in repair.deviations[0].reason


@pytest.mark.parametrize(
    ("mark", "encoding", "end"), [("", "utf-8-sig", "\r\n"), ("# coding: latin-1", "latin-1", "\n")]
)
def test_an_ordinary_file_reads_like_a_clean_one(mark, encoding, end):
    source = end.join([mark, "print len(u'é'), 7 / 2  # é", ""]).encode(encoding)
    assert output_of(ported({"model.py": source}).files) == "1 3\n"


def test_a_long_sum_is_ported():
    assert output_of(ported({"model.py": "print " + " + ".join(["3 / 2"] * 600)}).files) == "600\n"


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("row = table.values()", "another order"),
        ("labels = list(set(names))", "another order"),
        ("for number, key in enumerate(table): pass", "another order"),
        ("for key in table: rows.append(key)", "another order"),
        ("for key in set(names): index[key] = len(index)", "another order"),
        ("best = max(table, key=table.get)", "another order"),
        ("bucket = hash(word) % 8", "other numbers"),
        ("class A:\n    def __cmp__(self, other): pass", "never calls"),
        ("first = open('a', 'rb').readline()", "bytes"),
        ("known = word.encode('utf-8') in table", "bytes"),
        ("import random\nrandom.seed('a')", "other numbers"),
        ("class A:\n    a = [i for i in (1, 2)]\n    b = i", "lives on"),
    ],
)
def test_what_cannot_be_kept_has_a_caveat(code, why):
    assert why in caveats(ported({"model.py": f"print 1\ntable = {{}}\n{code}\n"}))


@pytest.mark.parametrize(
    "code",
    [
        "labels = sorted(set(names))",
        "total = sum(table.values()) + len(table) + table['a']",
        "keys = table.keys()\nkeys.sort()",
        "for key, value in table.iteritems(): print key, value",
        "for key in table: table[key] /= total",
        "shares = dict((key, value / 2.0) for key, value in table.items())",
        "from collections import OrderedDict\nkept = OrderedDict()\nrow = kept.values()",
        "import pickle\npickle.load(open('a', 'rb'))",
    ],
)
def test_what_does_not_matter_has_none(code):
    assert caveats(ported({"model.py": f"print 1\ntable = {{}}\n{code}\n"})) == ""


def test_a_name_that_may_never_have_run_is_weak_proof():
    unused = "def unused(): return xrange(2)\n"
    assert "nothing calls" in caveats(ported({"model.py": HALVES + unused + MODEL}))
    old_code, files = old_code_of({"model.py": HALVES + unused + "if not half: unused()" + MODEL})
    assert caveats(old_code.to_python3(files)) == ""
    assert old_code.why_it_computes_otherwise(files)
    assert "also runs under Python 3" in caveats(old_code.to_python3(files))


def test_a_file_that_need_not_have_been_imported_is_weak_proof():
    model = HALVES + "try: import plots\nexcept Exception: pass" + MODEL
    old_code, files = old_code_of({"model.py": model, "plots.py": "print 'a'"})
    assert old_code.why_it_computes_otherwise(files)
    assert "also runs under Python 3" in caveats(old_code.to_python3(files))


def test_the_image_decides_how_far_the_port_goes():
    files = {"model.py": "[i for i in (1, 2)]\nprint i"}
    assert ported(files, python="2.7.18").deviations == []
    assert "lives on" in caveats(ported(files, python="3.7.3"))


def test_the_port_needs_no_home_folder(tmp_path):
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "file" / "home"))
    program = "from autocodabench.repair.python2.fixers import fix_syntax; print(fix_syntax('print 1', False)[0])"
    assert subprocess.check_output([sys.executable, "-c", program], env=os.environ | nowhere) == b"print(1)\n"
