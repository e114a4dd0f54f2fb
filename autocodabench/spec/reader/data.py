"""Section 2: where the data comes from, and which columns are used."""

import ast
import codecs
import re

from autocodabench.spec.expressions import CODE, as_call, expression
from autocodabench.spec.model import Data
from autocodabench.spec.reader.reader import COUNT, NAME, NAMES, Reader, count, group_of, names_in
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reading import Claim

ABOUT = r"(?:~|≈|about |approx\.? |approximately |roughly |around |circa )"
TABLE = r"\.(?:csv|tsv|tab|txt|parquet|pq|xlsx|xlsm|jsonl|ndjson)\b"
_ACCENTS = "\u0300-\u036f\u3099\u309a"  # macOS stores them apart from their letters
FILE = rf"""`([^`(]+{TABLE})`|["']([^"']+{TABLE})["']|(?<![\w/.:'"-])(\w[\w{_ACCENTS}./-]*{TABLE})"""
_BUNDLED = r"\b(iris|wine|digits|diabetes|breast[ _-]cancer)\b"  # what scikit-learn ships, by its loaders' names
EXPORTED = r"\b(?:exported|saved|written|dumped)\b(?: \w+){0,2} (?:to|as|into|under) (?:`[^`]+`|\S+)"
_PROVENANCE = (
    r"(?:supplied|provided|generated|donated|collected|gathered|exported|published|courtesy|ships|bundled|compiled|recorded"
    r"|from (?:the|our|an?))\b"
)
_TARGET = (
    rf"\b(?:target|label|response|outcome)(?: column| variable)?(?: is| =|:)?(?: the)?(?: column)? {NAME}"
    rf"|{NAME}(?: column)? (?:is|as) the (?:target|label)|\bpredict(?:s|ing)?(?: the)?(?: column)? {NAME}"
    r"|\b(?:target|label) column(?: is|:)? (\w+)"
)
_POSITIVE = (
    rf"(?:{NAME}|\b(\w+))\**,? (?:is |as |being |\(|(?<=, ))the positive(?: class| label)?"
    rf"|\bpositive (?:class|label)(?: is|:| =| (?=`)) ?(?:{NAME}|\**(\w+))"
)
_GONE = (
    r"(?:dropped|excluded|ignored|removed|withheld|hidden"
    r"|(?:not|never) (?:used|given|shown|shared|released|provided|distributed|a feature|features|inputs))"
)
_ID = (
    rf"{NAME} (?:identifies (?:the|each|a) \w+|is the (?:row )?id(?:entifier)?)|\b(?:row id|indexed by"
    rf"|id column|identifier|ids? in|id(?=:)):? {NAME}"
)
_LISTS = {
    "data.hidden": (
        rf"(?<!not )(?<!n't )\b(?:drop|exclude|ignore|remove|hide|withhold|except|excluding|other than|but|see neither"
        rf"|(?:don't|do not|never) (?:give|show) (?:them|participants))(?: the)?(?: columns?)? {NAMES}(?: nor {NAME})?"
        rf"|(?:\bcolumns? )?{NAMES}(?: columns?)?(?: itself| [^`;.]+ and)? (?:is|are|must be|should be|will be"
        rf"|(?:must )?stays?)"
        rf"(?: kept)? {_GONE}"
        rf"(?: and {_GONE})?(?: (?:from|to|with) (?:the |everything )?(?:participants(?: receive)?|inputs|features))?"
    ),
    "data.inputs": (
        rf"\b(?:features?|inputs?|predictors?)(?: columns?)?(?: are| is|:)? (?:only )?(?:the columns )?{NAMES}"
        rf"|\b(?:from|using) (?:the )?(?:columns|features) {NAMES}"
    ),
    "data.categorical": rf"{NAMES} (?:is|are|as) categorical",
    "data.missing": rf"\bmissing(?: values| cells)? (?:are |is )?(?:written|coded|marked|encoded|recorded) \w+ {NAMES}",
    "data.not_missing": rf"{NAMES} (?:is|are) (?:an? )?(?:real |ordinary )?(?:values?|categor\w+)(?:, not missing)?",
}
_LABELLED_LISTS = {"features": "data.inputs", "dropped": "data.hidden", "categorical": "data.categorical"}
# What a target holds: (1 = churned, 0 = stayed), (yes/no), (`a` or `b`), (in euros).
_VALUES = (
    r"\((?:[^()=]+ = [^()]+|`?\w+`?(?:(?:, | ?/ ?|,? or )`?\w+`?)+|in [^() ]+)\)|, `?[01]`? (?:for|if"
    r"|means|=) \w+(?=\W*$)"
)
_ALL_OTHERS = (
    r"\b(?:(?:all|every)(?: the| of the)?(?: other| remaining)?|the (?:other|remaining)) (?:column"
    r"|feature)s?|\beverything else"
)
_RANGE = r"`(\w*?)(\d{1,4})`(?:, `\1\d+`)*(?:,? ?(?:to|through|[-–—]|\.\.\.?|…),? ?)`\1(\d{1,4})`"
_COUNTED = {
    "features": r"(?:[a-z-]+ ){0,2}?(?:features?|attributes?|predictors?|measurements?|variables?|inputs?)",
    "columns": r"(?:[a-z-]+ ){0,2}?columns?",
    "classes": r"(?:[a-z-]+ ){0,2}?(?:classes|categories)",
    "rows": r"(?:(?!train|test)[a-z-]+ )??(?:[a-z]{2,}s|people|women|men)",
}
_LIMITS_HIDING = (
    r"`|\b(?:except|unless|but|until|during|if|maybe|phase|test|train\w*|stays?|remains?|keep|is kept|visible|public"
    r"|(?<!not )(?<!never )(?:given|shown|released)|not (?:hidden|withheld))\b"
)
_DESCRIBED_COUNT = r"(?<=[(,;:]) *(\d{1,3}(?:,\d{3})+|\d{2,12}) ((?:[a-z-]+ ){0,2}?[a-z]+s\b[^()`;]*)"


def read_data(reader: Reader) -> None:
    for statement in reader.of("source", None, section=2):
        _read_source(reader, statement)
    has_table = Data(source=reader.value("data.source")).file is not None or reader.has_own_split
    for statement in reader.statements:
        statement.rest = re.sub(_RANGE, _spelled_out, statement.rest)
        if statement.section <= 3 and statement.field != "note":
            reader.phrase(statement, _POSITIVE, "data.positive")
        if has_table:
            _read_columns(reader, statement)
        _read_label(reader, statement, has_table)


def read_counts(reader: Reader) -> None:
    """After the split has taken its own numbers. An approximate count is checked against nothing."""
    for statement in reader.of("source", "size", "features", None, section=2):
        if "data.source" in statement.fields:
            _read_described_count(reader, statement)
        if statement.field or statement.fields or re.search(r"\b(?:has|have|holds|contains)\b", statement.rest):
            for what, nouns in _COUNTED.items():
                for claim in statement.take_all(rf"({ABOUT} ?)?(?<![\w.%-])({COUNT}) {nouns}\b"):
                    reader.claims += [] if claim[1] else [Claim(what, count(claim[2]), statement.line)]
        if "data.source" in statement.fields:  # what the data is, and who made it
            statement.take_all(
                r"(?-i:\b[A-Z][\w'.-]*(?:(?: |, | and | & | of )(?:[A-Z][\w'.-]*|\d{4}))+|\b[A-Z]{2,}\b)"
            )
            statement.take_all(r"^the [\w-]+(?:'s|s') \w+,(?=  )|(?<=  )(?:apiece|each)(?=\))")
            statement.take_all(r"\((?:simulated|synthetic)(?: \w+)?\)|, saved as\b")
            statement.set_aside(r"^(?:[^`(),; ]+ ){2,}(?= )")
            statement.set_aside(rf"\([^()]*{_PROVENANCE}[^()]*\)|\b{_PROVENANCE}[^;()]*")
            # Two or three words, such as "(2009 season)", may well select rows.
            statement.set_aside(r"\( *(?:[^() ]+ +){3,}[^()]+\)")


def _read_described_count(reader: Reader, statement: Statement) -> None:
    """A description that starts with the number of rows selects none, since that number is checked."""
    found = re.search(_DESCRIBED_COUNT, statement.rest)
    if found and not re.match(_COUNTED["features"] + "|columns|classes", found[2]):
        reader.claims.append(Claim("rows", count(found[1]), statement.line))
        statement.set_aside(re.escape(found[0]), found.start())


def _spelled_out(found: re.Match[str]) -> str:
    """`x1` to `x3` is three columns."""
    return ", ".join(f"`{found[1]}{number:0{len(found[2])}}`" for number in range(int(found[2]), int(found[3]) + 1))


def _read_source(reader: Reader, statement: Statement) -> None:
    if re.search(r"(?:load|make|fetch)_", statement.rest) or "data.source" in reader.stated:
        statement.take_all(EXPORTED)
    for span in list(re.finditer(CODE, statement.rest)):
        node = expression(span[1])
        if node and (call := Data(source=ast.unparse(as_call(node))).call):
            statement.blank(*span.span())
            reader.state("data.source", call, statement)
    reader.phrase(statement, FILE, "data.source")
    if "data.source" not in reader.stated and re.search(r"(?i)scikit|sklearn", statement.text):
        for name in statement.take_all(_BUNDLED):
            loader = re.sub(r"\W", "_", name[1].lower())
            reader.state("data.source", f"sklearn.datasets.load_{loader}()", statement)


def _read_columns(reader: Reader, statement: Statement) -> None:
    """Hiding a column counts wherever it is said. The rest belongs in section 2."""
    if statement.field == "note":
        return
    in_section = statement.section == 2
    if in_section:
        reader.phrase(statement, rf"\b(?:work)?sheet {NAME}", "data.sheet")
        reader.phrase(statement, _TARGET, "data.target")
        reader.phrase(statement, _ID, "data.id")
        statement.take(_ALL_OTHERS)
    for field, pattern in _LISTS.items():
        if in_section or (field == "data.hidden" and statement.section not in (3, 4)):
            reader.add(field, [name for found in statement.take_all(pattern) for name in names_in(found[0])], statement)


def _read_label(reader: Reader, statement: Statement, has_table: bool) -> None:
    field = statement.field if statement.opens_line else None
    if field == "target" and not has_table:  # a loader has only one
        statement.take(r"^\W*(?:the )?`?(?:y|\w*\.?target)\b`?")
        statement.set_aside(r".+")
    elif field == "target":
        _read_name(reader, statement, "data.target")
        statement.take(_VALUES)
    elif field == "id" and has_table:
        _read_id(reader, statement)
    elif field in ("sheet", "positive class"):
        _read_name(reader, statement, f"data.{field.split()[0]}")
    elif field in _LABELLED_LISTS and not statement.take(r"^\W*(?:none|all)\W*$") and has_table:
        reader.add(_LABELLED_LISTS[field], _listed(statement), statement)
        if field == "dropped" and re.search(r"(?i)\b(?:phase|test|train\w*)\b", statement.rest):
            reader.ask(statement, "A column is hidden in all sets, or in none.", "Name only the columns.")
    # The bare label 'Encoding' also stands for one-hot encoding, so there the value decides.
    names_encoding = field == "file encoding" or (field == "preparation" and "encoding" in statement.label.lower())
    if names_encoding and (codec := _codec_named(statement.rest)):
        statement.take_rest()
        reader.state("data.encoding", codec, statement)


def take_name(statement: Statement) -> str | None:
    """The one name that a labelled statement gives, quoted or bare."""
    bare = r"([^\s(,;`][^(,;`]*?)(?: column)?\.?\s*(?=[(,;]| [-—–] |$)"
    found = statement.take(rf"^\s*(?:the )?(?:column )?(?:{NAME}|{bare})")
    return found and group_of(found)


def _read_name(reader: Reader, statement: Statement, field: str) -> None:
    if field not in statement.fields and (name := take_name(statement)):
        reader.state(field, name, statement)


def _read_id(reader: Reader, statement: Statement) -> None:
    """Columns that identify a row only together are hidden."""
    statement.take(r"^\W*none\W*$|\bnot an? (?:feature|input)")
    names = _listed(statement)
    if len(names) == 1:
        reader.state("data.id", names[0], statement)
    else:
        reader.add("data.hidden", names, statement)


def _listed(statement: Statement) -> list[str]:
    if re.search(NAME, statement.rest):
        if re.search(r"` ?(?:to|through|[-–—]) ?`|\.\.|…", statement.rest):  # a range of columns
            return []
        statement.take(r"^\W*only\b")
        if statement.field == "dropped":
            return _hidden_names(statement)
        names = [name for found in statement.take_all(NAMES) for name in names_in(found[0])]
        statement.set_aside(r"\([^()`]+\)")
        return names
    if statement.used or re.match(r"\s*(?:all|\d+ )", statement.rest, re.I):
        return []
    return [
        name.strip() for name in re.split(r",(?: and )?| and |;", statement.take_rest().rstrip(". ")) if name.strip()
    ]


def _hidden_names(statement: Statement) -> list[str]:
    """Other words on such a line say what the columns are, or why they are hidden, unless they limit the hiding."""
    listed = statement.take_all(rf"(?:^|(?<=[,;])|\band\b)(?: *(?:the|and)\b(?: [\w-]+){{0,3}}?)?\W*?{NAMES}")
    if listed and not re.search(_LIMITS_HIDING, statement.rest, re.I):
        statement.set_aside(r"[^`]*\w[^`]*")
    return [name for found in listed for name in names_in(found[0])]


def _codec_named(text: str) -> str | None:
    name = re.sub(r"\(.*\)", "", text).strip("`'\". ").lower()
    name = re.sub(r"^(?:windows|cp|code page)[- ]?(?=\d)", "cp", name)
    try:
        "a".encode(name)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        return None
    return codecs.lookup(name).name
