from autocodabench.repair.diff import diff_of

CODE = b"import numpy as np\n\nclass Model:\n    size = np.int(3)\n    depth = 2\n"


def changed_lines(before, after):
    return [line for line in diff_of(before, after).splitlines() if line[0] in "+-"]


def test_untouched_code_has_no_diff():
    assert diff_of({"model.py": CODE}, {"model.py": CODE}) == ""


def test_code_that_moved_behind_a_wrapper_is_compared_with_what_it_was():
    after = {"model.py": b"import submitted_model", "submitted_model.py": CODE.replace(b"np.int", b"int")}
    assert changed_lines({"entry/model.py": CODE}, after) == [
        "--- entry/model.py",
        "+++ submitted_model.py",
        "-    size = np.int(3)",
        "+    size = int(3)",
        "--- /dev/null",
        "+++ model.py",
        "+import submitted_model",
    ]


def test_a_removed_file_is_shown():
    assert changed_lines({"a.py": b"x = 1"}, {}) == ["--- a.py", "+++ /dev/null", "-x = 1"]
