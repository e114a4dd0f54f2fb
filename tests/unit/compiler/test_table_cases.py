"""Awkward tables are read whole and as written, or stop the build with the cause."""

import csv
import io
import json
import re
import unicodedata
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from helpers import write
from table_plans import PLAN, SPLIT, TABLES, plan_text

from autocodabench.compiler.table.names import find_table
from autocodabench.compiler.table.staging import stage_table
from autocodabench.core.decoding import decode
from autocodabench.core.errors import InputError
from autocodabench.spec.reader.read import read_plan


def stage(content, name="birds.csv", more="", split=SPLIT):
    """Each row as [label, split value, features], and the build's defaults as one text."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    plan = read_plan(plan_text(more, split), "plan.md")
    assert not plan.findings
    staged = stage_table(plan.spec, Path(name), Path("rows.jsonl"))
    return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()], "\n".join(staged.notes)


def case(name, **options):
    return stage((TABLES / name).read_bytes(), name, **options)


def table(values="1 2 3 4 5 6", labels="A B A B A B", separator=","):
    rows = [("a", "species"), *zip(values.split(), labels.split(), strict=True)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def labelled(labels):
    return table(" ".join("1" for _ in labels.split()), labels)


def workbook(rows, edit=lambda sheet: None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(saved)
    return saved.getvalue()


def refused(message):
    return pytest.raises(InputError, match=re.escape(message))


@pytest.mark.parametrize(
    ("name", "labels", "count", "second_row"),
    [
        ("cp1250.csv", ["żółw", "łoś", "jeż"], 20, ["3.59"]),
        ("mac-roman.csv", ["mésange", "héron", "pie"], 20, ["2.84"]),
        ("shift-jis.csv", ["すずめ", "からす", "はと"], 20, ["3.57"]),
        ("dates-with-dots.csv", ["Adelie", "Gentoo", "Chinstrap"], 20, ["4092.6", "46.34", "Dream", "02.02.2024"]),
        ("labels-decimal.csv", ["1.1", "1.10", "1.2"], 20, ["8.61"]),
        ("labels-none.csv", ["None", "1", "2"], 20, ["3.91"]),
        ("labels-zeros.csv", ["01", "001", "02"], 20, ["9.2"]),
        ("stray-quote.tsv", ["A", "B"], 100, ["9.48", "ok"]),
        ("merged-down.xlsx", ["A", "B"], 30, ["S0", "2.2"]),
        ("nanoseconds.parquet", ["A", "B"], 30, ["2023-11-14 22:13:20.123456790"]),
    ],
)
def test_a_case_is_read_whole(name, labels, count, second_row):
    rows, _ = case(name)
    assert Counter(row[0] for row in rows) == dict.fromkeys(labels, count)
    assert rows[1][2] == second_row


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("below-limit.csv", "line 2: '<0.5' in column 'a' is not a number"),
        ("thousands.csv", "line 4: '1,242' in column 'a' may have a decimal comma or a thousands separator"),
        ("error-cell.xlsx", "line 7: '#DIV/0!' in column 'a' is a spreadsheet's error"),
        ("merged-header.xlsx", "line 1: a cell of the header is merged across columns"),
        ("uncomputed-formulas.xlsx", "line 2: the cell in column 'twice' is a formula that was never computed"),
        ("list-column.parquet", "column 'emb' holds lists or records"),
    ],
)
def test_a_case_stops_with_its_cause(name, message):
    with refused(message):
        case(name)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("list-column.parquet", "- **Drop**: `emb`"),
        ("list-column.parquet", "- **Features**: `a`"),
        ("uncomputed-formulas.xlsx", "- **Drop**: `twice`"),
        ("error-cell.xlsx", "- missing values are coded as `#DIV/0!`"),
        ("below-limit.csv", "- missing values are coded as `<0.5`"),
        ("below-limit.csv", "- **Categorical**: `a`"),
    ],
)
def test_the_fix_that_a_refusal_names_works(name, more):
    rows, _ = case(name, more=more)
    assert (len(rows), len(rows[0][2])) == (60, 1)


def test_a_stray_quote_in_a_tsv_is_kept():
    rows, defaults = case("stray-quote.tsv")
    assert rows[40][2] == ["7.63", '"big one'] and "stray quote" in defaults


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("last", [4, 5, 19])
def test_two_stray_quotes_do_not_swallow_rows(separator, column, last):
    rows = [["note", "a", "species"], *([f"n{n}", f"{n}.5", "AB"[n % 2]] for n in range(20))]
    rows[3][column] = '"' + rows[3][column]
    rows[last][column] += '"'
    with refused(f"line 4: a quote opens a cell that runs to line {last + 1}"):
        stage("\n".join(separator.join(row) for row in rows))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "note", ["Dear Ann,\nthanks", "seen twice\nonce, near the lake", 'a "big" one\n\nsee above\r\nor; not']
)
def test_a_quoted_cell_may_have_several_lines(separator, note):
    text = io.StringIO()
    rows = [["AB"[n % 2], note if n == 3 else f"bird {n}"] for n in range(12)]
    csv.writer(text, delimiter=separator).writerows([["note", "species"], *(row[::-1] for row in rows)])
    assert [[label, *cells] for label, _, cells in stage(text.getvalue())[0]] == rows
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["species", "note"], *rows])
    assert [[label, *cells] for label, _, cells in stage(text.getvalue())[0]] == rows


def test_stray_quotes_are_found_far_down_a_sorted_table():
    rows = [f"{'AB'[n // 150]},{chr(0x4E00 + n)}" for n in range(300)]
    rows[200:202] = ['B,"big', 'B,small"']
    with refused("line 202: a quote opens a cell"):
        stage("\n".join(["species,note", *rows]))


def test_title_lines_are_reported():
    rows, defaults = stage("Birds of the lake\nSeen by,Ann\n\n" + table())
    assert len(rows) == 6 and "line 1 ('Birds of the lake'), line 2 ('Seen by Ann')" in defaults


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("7,A\n8,B\n" + table(), "line 1: it looks like a row of data, but the header is on line 3"),
        ("Body,,species\nmass,length,\n" + "1,2,A\n3,4,B\n" * 3, "line 2: the header goes on in a second row"),
        ("mass,species\ng,\n" + "1,A\n3,B\n" * 3, "line 2: the header goes on in a second row"),
        ("site,Body,\n,mass,species\n" + "x,2,A\ny,4,B\n" * 3, "column 1 has data but no name"),
        ("a,,species\n" + "1,2,A\n3,4,B\n", "column 2 has data but no name"),
        (table("1 2 x", "A B A"), "line 4: 'x' in column 'a' is not a number"),
        (table("ND ND ND ND ND 0.5"), "'ND' in column 'a' is not a number"),
        (table("<1 <1 <1 <1 2 2"), "'<1' in column 'a' is not a number"),
        (table("x y #REF! x y z"), "is a spreadsheet's error"),
        (labelled("1 2 1.0 2"), "'1.0' in column 'species' may or may not be the same as '1'"),
        (labelled("A B ? B"), "line 4: '?' in column 'species' may be a value or a gap"),
        (labelled("1 2 - 2"), "'-' in column 'species' may be a value or a gap"),
        (labelled("EU NA AS EU"), "'NA' in column 'species' may be a value or a gap"),
        (labelled("0 1 0 1 oops"), "'oops' in column 'species' is not a number"),
        (labelled('5 5" 5 5"'), "differ only in letter case, spaces or quotes"),
    ],
)
def test_a_doubtful_table_is_refused(content, message):
    with refused(message):
        stage(content)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_three_digits_after_a_mark_need_evidence(separator, mark, other):
    def read(values):
        return [row[2][0] for row in stage(table(values, "A B A", separator))[0]]

    with refused("or a thousands separator"):
        read(f"500 1{mark}613 871")
    assert read(f"500 1{mark}613 2{mark}5") == ["500", "1.613", "2.5"]
    assert read(f"500 1{mark}613 2{other}5") == ["500", "1613", "2.5"]


@pytest.mark.parametrize(
    ("labels", "more", "expected"),
    [
        ("1 2 -1 10", "", [1, 2, -1, 10]),
        ("1.0 2.0 1.0", "", [1, 2, 1]),
        ("1E5 100000 1E5", "", ["1E5", "100000", "1E5"]),
        ("12345678901234567890 12345678901234567891", "", ["12345678901234567890", "12345678901234567891"]),
        ("+ - +", "", ["+", "-", "+"]),
        ("1 1.0 2", "- **Categorical**: `species`", ["1", "1.0", "2"]),
        ("EU NA AS", "- `NA` is a real value.", ["EU", "NA", "AS"]),
        ("1 ? 2", "- `?` is a real value.", ["1", "?", "2"]),
        ("1 ? 2", "- missing values are coded as `?`", [1, 2]),
    ],
)
def test_labels_are_kept(labels, more, expected):
    assert [row[0] for row in stage(labelled(labels), more=more)[0]] == expected


def test_rows_without_a_label_are_counted_by_their_mark():
    assert "3 left out (2 NA, 1 null)" in stage(labelled("1 NA 2 NA null"))[1]


@pytest.mark.parametrize(
    "codes", ["007 07 7", "+4915112345 +331234567 5", "12345678901234567890 12345678901234567891 5"]
)
def test_codes_stay_text(codes):
    rows, defaults = stage(table(codes, "A B A"))
    assert [row[2][0] for row in rows] == codes.split() and "Kept as text" in defaults


@pytest.mark.parametrize(
    ("groups", "expected"),
    [("9 10 011", [9, 10, 11]), ("01 001 1", ["01", "001", "1"]), ("1.1 1.10 2", ["1.1", "1.10", "2"])],
)
def test_no_two_groups_are_merged(groups, expected):
    content = "nest,a,species\n" + "".join(f"{group},1,A\n" for group in groups.split())
    assert [row[1] for row in stage(content, split="grouped by `nest`, 30% test")[0]] == expected


def test_dotted_dates_and_nanoseconds_order_a_split():
    dates, _ = case("dates-with-dots.csv", split="temporal on `seen`: the last 20% is the test set")
    assert dates[1][1] == [2024, 2, 2, 0, 0, 0]
    saved = io.BytesIO()
    times = pyarrow.array([10**9 + 2, 10**9 + 1, 10**9], pyarrow.timestamp("ns", "UTC"))
    pyarrow.parquet.write_table(pyarrow.table({"t": times, "a": [1.613, 500, 2], "species": list("ABA")}), saved)
    rows, _ = stage(saved.getvalue(), "birds.parquet", split="temporal on `t`: the last 20% is the test set")
    assert rows[0][1] > rows[1][1] > rows[2][1] == [1970, 1, 1, 0, 0, 1]


def test_a_workbook_keeps_its_numbers_and_padded_codes():
    def pad(sheet):
        sheet["B2"].number_format = "000"

    content = workbook([["a", "species"], [1.613, 7], [500, 12]], pad)
    assert stage(content, "birds.xlsx")[0] == [["007", None, ["1.613"]], ["12", None, ["500"]]]


def test_cells_merged_across_are_refused_but_not_in_a_title():
    rows = [["Birds"], ["a", "b", "species"], [1, 2, "A"], [3, 4, "B"]]
    assert len(stage(workbook(rows, lambda sheet: sheet.merge_cells("A1:C1")), "birds.xlsx")[0]) == 2
    with refused("line 4: the cell in column 'a' is merged across columns"):
        stage(workbook(rows, lambda sheet: sheet.merge_cells("A4:B4")), "birds.xlsx")


def test_a_formula_is_read_by_its_stored_value_unless_that_is_a_placeholder():
    def storing(cell):
        saved = io.BytesIO()
        original = workbook([["a", "species"], ["=1+1", "A"], [3, "B"]])
        with zipfile.ZipFile(io.BytesIO(original)) as before, zipfile.ZipFile(saved, "w") as after:
            for name in before.namelist():
                after.writestr(name, re.sub(rb'<c r="A2".*?</c>', cell, before.read(name)))
        return stage(saved.getvalue(), "birds.xlsx")[0][0][2]

    assert storing(b'<c r="A2"><f>1+1</f><v>2</v></c>') == ["2"]
    assert storing(b'<c r="A2" t="str"><f>T(1)</f><v></v></c>') == [""]
    with refused("never computed"):
        storing(b'<c r="A2"><f>1+1</f><v>0</v></c>')


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "mésange héron chevêche grèbe"),
        ("cp1252", "Müller Søren Peña São Åsa d’été 5°C"),
        ("cp1252", "café tea"),
        ("cp1250", "čáp střízlík sýček káně"),
        ("cp1254", "şahin martı doğan serçe"),
        ("cp1257", "pelėda žvirblis šarka žąsis"),
        ("cp1251", "Воробей Синица Ястреб Голубь"),
        ("koi8_r", "Воробей Синица Ястреб Голубь"),
        ("cp866", "Воробей Синица Ястреб Голубь"),
        ("cp1253", "Αετός Γλάρος Σπουργίτι Κόρακας"),
        ("cp932", "スズメ カラス 白鳥"),
        ("gbk", "麻雀 乌鸦 鸽子 燕子 天鹅 啄木鸟 猫头鹰"),
        ("cp949", "참새 까마귀 비둘기 제비 독수리 갈매기 올빼미 두루미 청둥오리"),
        ("cp850", "Möwe Krähe Grünfink"),
        ("iso2022_jp", "スズメ カラス"),
    ],
)
def test_a_plain_encoding_is_detected_and_reported(encoding, words):
    rows, defaults = stage(labelled(words).encode(encoding))
    assert [row[0] for row in rows] == words.split() and "birds.csv is read as" in defaults
    assert encoding == "iso2022_jp" or decode(words.encode(encoding)) == words


@pytest.mark.parametrize("line", ["**File encoding**: cp1250", "**Encoding**: `Windows-1250`.", "Charset: cp1250"])
def test_a_doubtful_encoding_is_asked_about_and_can_be_named(line):
    content = labelled("mačka pas").encode("cp1250")
    with refused("'mačka' in cp1250"):
        stage(content)
    assert stage(content, more=f"- {line}")[0][0][0] == "mačka"


@pytest.mark.parametrize(("word", "encoding"), [("pájaro", "cp850"), ("señalado", "mac_roman")])
def test_a_letter_that_windows_reads_as_a_sign_is_asked_about(word, encoding):
    with refused(f"'{word}' in {encoding}"):
        stage(labelled(f"{word} pato").encode(encoding))


def test_the_label_encoding_still_means_one_hot():
    plan = read_plan(plan_text("- **Encoding**: one-hot"), "plan.md")
    assert (plan.spec.data.encoding, plan.spec.preparation.encode) == (None, "one-hot")
    (question,) = read_plan(plan_text("- **File encoding**: hex"), "plan.md").questions
    assert question.question.endswith("not understood: hex.")


def test_a_wrong_or_mixed_encoding_is_refused():
    with refused("is UTF-8 ('héron'), but the plan says cp1250"):
        stage(labelled("héron pie"), more="- **File encoding**: cp1250")
    with refused("line 2: it is not valid utf-8"):
        stage(labelled("héron pie").encode("cp1252"), more="- **File encoding**: utf-8")
    with refused("other words are in UTF-8"):
        stage(labelled("héron pie").encode() + "1,mésange\n".encode("cp1252"))


def test_a_doubtful_encoding_in_an_unused_column_stops_nothing():
    content = "a,mačka,species\n1,mačka,A\n2,pas,B\n".encode("cp1250")
    assert stage(content, more="- **Features**: `a`")[0] == [["A", None, ["1"]], ["B", None, ["2"]]]


@pytest.mark.parametrize(("on_disk", "in_plan"), [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
@pytest.mark.parametrize("quote", ["`", ""])
def test_a_file_name_matches_in_either_unicode_form(on_disk, in_plan, quote):
    name = "été/données.csv"
    folder = write("data", {unicodedata.normalize(on_disk, name): table()})
    plan = read_plan(PLAN.replace("`birds.csv`", quote + unicodedata.normalize(in_plan, name) + quote), "plan.md")
    assert find_table(plan.spec.data.file, folder) == folder / unicodedata.normalize(on_disk, name)
