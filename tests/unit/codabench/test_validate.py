import copy
import csv
import os
from pathlib import Path

import pytest
import yaml
from helpers import CASES, ids, tiny_bundle, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from autocodabench.procedures.validate import validate

UPLOADS = list(csv.DictReader((CASES / "uploads/verdicts.tsv").read_text().splitlines(), delimiter="\t"))
REASONS = {
    "version": "01 03",
    "field-missing": "04 10 25 33 37 39 40 57 76 85",
    "page-empty": "06 07",
    "field-length": "09 58 63 64",
    "field-value": "12 13 60 67 70",
    "logo": "16 21 22",
    "path-missing": "27 28 31 54 55",
    "task-unknown": "36",
    "phase-order": "42 43",
    "phase-inverted": "49",
    "auto-migrate": "51",
    "primary-index": "61",
    "duplicate": "66",
    "computation": "69 72 73",
    "fact-sheet": "79 81",
    "yaml-missing": "82",
}


@pytest.mark.parametrize("row", UPLOADS, ids=lambda row: row["file"])
def test_each_upload_gets_the_sites_verdict_for_the_right_reason(row):
    result = validate(CASES / "uploads" / row["file"])
    assert result.upload == ("rejected" if row["verdict"] == "rejected" else "accepted")
    assert result.status == ("pass" if row["verdict"] == "accepted" else "fail")
    assert row["verdict"] == "accepted" or any(row["file"][:2] in REASONS[id] for id in ids(result, "error"))


def test_all_problems_come_at_once_with_line_and_fix():
    def spoil(c):
        c["tasks"][0]["scoring_program"] = "scorring"
        c["leaderboards"][0]["submission_rule"] = "force_last"

    errors = [each for each in validate(tiny_bundle(edit=spoil)).findings if each.severity == "error"]
    lines = Path("bundle/competition.yaml").read_text().splitlines()
    assert [lines[each.line - 1].split(": ")[1] for each in errors] == ["scorring", "force_last"]
    assert "'scoring'" in errors[0].fix and "Force_Last" in errors[1].fix


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 score.py $input $output > log", "command-shell"),
        ("cd x && python3 score.py", "command-shell"),
        ("python3 score.py ${input} $output", "command-placeholder"),
        ("python3 $program/scoring.py $input $output", "command-file"),
        ("./score.py", "command-file"),
        ("python3 score.py\ndescription: a: b", "program-metadata"),
    ],
)
def test_a_command_that_cannot_work_is_an_error_though_it_uploads(command, expected):
    result = validate(tiny_bundle({"scoring/metadata.yaml": f"command: {command}"}))
    assert expected in ids(result, "error") and result.upload == "accepted"


def test_inner_zips_are_inspected():
    wrapped = zipped({"s/metadata.yaml": "command: python3 s.py", "s/s.py": "", "__MACOSX/._s": ""})
    result = validate(tiny_bundle({"s.zip": wrapped}, lambda c: c["tasks"][0].update(scoring_program="s.zip")))
    assert ids(result, "error") == {"program-wrapped"}


@pytest.mark.parametrize(
    ("encoding", "upload"), [("utf-8-sig", "accepted"), ("utf-16", "rejected"), ("cp1252", "rejected")]
)
def test_a_saved_yaml_is_read_rightly_and_the_sites_refusal_is_named(encoding, upload):
    bundle = tiny_bundle(folder="mon défi")
    text = (bundle / "competition.yaml").read_text().replace("Tiny", "Défi").replace("\n", "\r\n")
    result = validate(write(bundle, {"competition.yaml": text.encode(encoding)}))
    assert (result.name, result.upload, ids(result, "error") - {"encoding"}) == ("Défi", upload, set())


@pytest.mark.parametrize(
    "files",
    [
        {"../outside": "x"},
        {"/etc/outside": "x"},
        {"zeros": bytes(200 * 1024**2)},
        {"competition.yaml": "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))},
        {"competition.yaml": "[" * 5000},
    ],
    ids=["parent", "absolute", "archive bomb", "alias bomb", "deep"],
)
def test_what_is_past_our_limits_is_refused(files):
    Path("b.zip").write_bytes(zipped(files))
    result = validate(Path("b.zip"))
    assert (result.status, ids(result)) == ("error", {"limit"})


def test_a_link_to_a_file_outside_the_bundle_is_refused_where_it_is_used():
    os.symlink(write(".", {"private.md": "x"}) / "private.md", tiny_bundle() / "kit/link.md")
    assert "link.md" in validate(Path("bundle")).error


def places(node):
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
        yield node, key
        yield from places(value) if isinstance(value, dict | list) else ()


ODD = [
    None,
    "",
    0,
    -1,
    1.5,
    True,
    [],
    {},
    [[]],
    [None],
    {"a": 1},
    "x" * 300,
    "../..",
    "/",
    ".",
    10**30,
    float("nan"),
    "2027-99-99",
    "\0",
    b"x",
    "logo.png",
]


@settings(max_examples=250)
@given(st.sampled_from(["00", "75", "84"]), st.randoms(use_true_random=False))
def test_mutated_yaml_gives_findings_and_never_a_traceback(sample, random):
    from autocodabench.codabench.bundle.tree import Tree

    tree = Tree.of(CASES / f"uploads/{sample}.zip")
    files = {name: tree.read(name, 10**6) for name in tree.files}
    document = yaml.safe_load(files["competition.yaml"])
    for _ in range(random.randint(1, 3)):
        node, key = random.choice(list(places(document)))
        node[key] = copy.deepcopy(random.choice(ODD))
    Path("m.zip").write_bytes(zipped(files | {"competition.yaml": yaml.safe_dump(document, sort_keys=False)}))
    result = validate(Path("m.zip"))
    assert (result.status == "pass") == (not ids(result, "error"))


@settings(max_examples=250)
@given(st.randoms(use_true_random=False))
def test_a_damaged_zip_gives_findings_and_never_a_traceback(random):
    content = bytearray((CASES / "uploads/00.zip").read_bytes())
    for _ in range(random.randint(1, 6)):
        content[random.randrange(len(content))] = random.randrange(256)
    Path("m.zip").write_bytes(content[: random.choice([None, random.randrange(len(content))])])
    result = validate(Path("m.zip"))
    assert (result.status == "pass") == (not ids(result, "error"))
