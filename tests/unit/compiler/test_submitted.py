"""The scorer reads predictions as spreadsheets save them, and refuses the rest by name."""

from pathlib import Path

import pytest

from autocodabench.compiler.templates.submitted import Refused, read_json_lines, read_table

IDS = ["007", "012"]


def read(content):
    Path("p.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [each.numbers() for each in read_table(Path("p.csv"), IDS, ["prediction"], numbers=True)]


@pytest.mark.parametrize(
    "content",
    [
        "id,prediction\n012,2\n007,1.5\n",
        '\ufeff"ID";"Prediction"\r\n007;1,5\r\n012;2\r\n;\r\n',
        "sep=;\nid;prediction;\n7;1,5;\n12;2;",
        ",id,prediction\n0,007,1.5\n1,012,2\n",
        "Unnamed: 0,prediction,id\r0,1.5,007\r1,2,012\r",
        "id\tprediction\n007\t1.5\n012\t2\n".encode("utf-16"),
    ],
)
def test_any_ordinary_save_reads_the_same(content):
    assert read(content) == [[1.5], [2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,prediction\n007,1\n", "missing for 1 ids: 012"),
        ("id,prediction\n007,1\n012,1\n7,2\n", "the id '007' is repeated"),
        ("id,prediction\n007,1\n012,1\nx,2\n", "the id 'x' is unknown"),
        ("007,1\n012,1\n", "the header must be id,prediction, but it is 007,1"),
        ("id,prediction,prediction\n007,1,2\n012,1,2\n", "the header must be"),
        ("id,prediction\n007,1,5\n012,1\n", "the row 007,1,5 does not have one cell for each column"),
        ("id,prediction\n007,nan\n012,1\n", "prediction for 007 is nan"),
        ("", "but it is missing"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_can_be_refused_without_quoting_it(content, message):
    with pytest.raises(Refused) as raised:
        read(content)
    assert message in raised.value.message()
    assert not any(id in raised.value.message(quoting=False) for id in IDS)


@pytest.mark.parametrize("value", ["NaN", "[1e999]", "{"])
def test_json_lines_hold_finite_numbers(value):
    Path("p.jsonl").write_text(f'{{"id": 7, "prediction": 1}}\n{{"id": 12, "prediction": {value}}}\n')
    with pytest.raises(Refused) as raised:
        read_json_lines(Path("p.jsonl"), IDS)
    assert raised.value.message().startswith("line 2 of p.jsonl")
