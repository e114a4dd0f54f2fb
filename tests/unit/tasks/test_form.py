"""Names, values and messages of a run that comes from the form."""

import pytest
from helpers import write
from prefect.utilities.names import generate_slug

from tasks.form import cleaned, name_in_form, with_fields

FIELDS = {"data", "out", "image", "time_limit", "strict", "model"}
REWORDED = {
    "Give the folder that holds it with --data DIR.": "Give the folder that holds it with the field 'data'.",
    "Wait for it, or choose another --out.": "Wait for it, or choose another value for the field 'out_dir'.",
    "--strict stops here. --time-limit is short.": "The field 'strict' stops here. The field 'time_limit' is short.",
    "Rerun with --image YOU/NAME:1.": "Rerun with the field 'image' set to YOU/NAME:1.",
    "The plan's data is gone, and it's late: give --data.": "The plan's data is gone, and it's late: give the field 'data'.",
    "The same command resumes the run.": "The same form, sent again, resumes the run.",
}
KEPT = [
    "Run `autocodabench image build --image x`.",
    "To prove it: autocodabench check b --out b-edited. That is all.",
    "error: the following arguments are required: --data, --model",
    "usage: ingest.py [--data DATA]",
    "It ran 'python score.py --data x'.",
    "Give --database or --data-dir or --data=x.",
]


@pytest.mark.parametrize(("text", "worded"), [*REWORDED.items(), *zip(KEPT, KEPT, strict=True)])
def test_only_our_own_flags_become_fields(text, worded):
    assert with_fields(text, FIELDS, {"out": "out_dir"}) == worded


def test_a_typed_name_is_never_lost():
    assert {name_in_form(generate_slug(2), "wine") for _ in range(500)} == {"wine"}
    assert [name_in_form(name, "wine") for name in ("first-try", "Monday", "v2-final")] == [
        "first-try",
        "Monday",
        "v2-final",
    ]
    assert name_in_form("mu756-korridon", "wine") == "wine (mu756-korridon)"
    assert name_in_form("Small-test", "wine") == "wine (Small-test)"


def test_space_around_a_path_is_dropped_unless_it_belongs_to_it():
    write(".", {"odd name ": ""})
    assert [cleaned("plan", each) for each in (" plan.md\r\n", "odd name ", "\0")] == ["plan.md", "odd name ", "\0"]
    assert cleaned("plan_text", "\n# Plan\n") == "\n# Plan\n"
