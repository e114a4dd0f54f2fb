"""The columns that a kind of task gives a part: free text, files, queries, times, series and several targets."""

import re

from autocodabench.spec.reader.data import FILE, TABLE, take_name
from autocodabench.spec.reader.reader import Reader, names_in
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reader.vocabulary import VECTORISER_WORDS

COLUMN = rf"`(?![^`]*(?:/|\.py|{TABLE})`)[^`()]+`"
COLUMN_LIST = rf"{COLUMN}(?:(?:,? and |, ){COLUMN})+"
# The last of a list must not be the subject of the next clause.
_COLUMNS = rf"{COLUMN}(?:(?:,? and |, ){COLUMN})*(?! (?:is|as|holds|contains|gives)\b)"
_PATHS_OF = r"(?:(?:file )?paths? (?:of|to) (?:the |each |an? )?)?"
_FILES = (
    rf"{_PATHS_OF}(?:(?:audio|sound|image) files?|images?|photos?|pictures?)(?: paths?)?"
    r"|(?:file )?paths?|file(?= column)"
)
_TEXT = r"free[- ]text|the texts?|^text(?=:)"
_TARGETS = rf"(?:\btargets(?: are|:)?|\btarget columns(?: are|:)?|\bpredict)(?: the)?(?: columns)? {COLUMN_LIST}"
_ROLES = {
    "multilabel": {"data.target": r"tags|labels"},
    "ranking": {
        "data.group": r"quer(?:y|ies)(?: ids?)?",
        "data.target": r"(?:graded )?relevance(?: grades?| labels?)?",
    },
    "forecasting": {"data.time": r"(?:time|date|timestamp)s?", "data.group": r"series(?: ids?)?"},
    "tagging": {"data.target": r"(?:BIO )?tags"},
    "segmentation": {"data.target": rf"{_PATHS_OF}masks?(?: paths?)?"},
}
_OTHER_WORDINGS = {
    "ranking": {"data.group": rf"\branked (?:within each|for each|per) {COLUMN}"},
    "forecasting": {
        "data.group": rf"\b(?:one|a) series (?:per|for each) {COLUMN}|{COLUMN} tells (?:the )?series apart",
        "data.time": rf"\bindexed by {COLUMN}",
        "data.target": rf"\bforecast {COLUMN}",
    },
}
# Words that only say what the kind means anyway.
_MEANT_ANYWAY = {
    "multilabel": (
        r"\ban empty cell (?:is|means) no (?:tag|label)s?\b|\b(?:zero or more|one or more|several|any number of)"
        r"(?= (?:tags|labels)\b)"
    ),
    "ranking": r"\bby query\b",
    "tagging": r"\b(?:one|a) (?:BIO )?tag (?:per|for each) token\b|\bBIO (?:tags|format|scheme)\b",
    "segmentation": r"\b(?:one|a) mask (?:per|for each) image\b|\b0 is (?:the )?background\b",
}
_MARKS = {"space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_MARK = rf"(?:`([^`\w]{{1,3}})`|(?:an? )?({'|'.join(_MARKS)})s?\b)"
_SEPARATOR = (
    rf"\b(?:separated|joined|delimited) (?:by|with) {_MARK}|\bseparator(?: is|:)? {_MARK}"
    rf"|\b({'|'.join(_MARKS)})-(?:separated|delimited)(?= (?:tags|labels)\b|\W*$)"
)


def read_roles(reader: Reader) -> None:
    """Before the rules for a plain table, to which '`store` identifies the series' would name an id."""
    for statement in reader.of("categorical", "split column", "target"):
        if statement.opens_line:
            _read_labelled(reader, statement)
    for statement in [*reader.of(None, section=1), *reader.of("source", None, section=2)]:
        read_roles_in(reader, statement)


def take_what_the_kind_means(reader: Reader, statement: Statement) -> None:
    """Only beside a decision: other sentences are prose for the pages."""
    task = reader.value("task")
    is_about_empty_cells = task == "multilabel" and re.match(r"(?i)an empty cell", statement.rest)
    if task not in _MEANT_ANYWAY or not (statement.fields or statement.field == "split" or is_about_empty_cells):
        return
    statement.take_all(_MEANT_ANYWAY[task])
    if task == "multilabel":
        statement.take_all(r"\b(?:tags?|labels)\b")
    if task == "ranking" and statement.section == 1:  # in a split, this would divide each query
        statement.take_all(r"\b(?:(?:for|within) each|per) query\b")


def read_roles_in(reader: Reader, statement: Statement) -> None:
    task = reader.value("task")
    if task == "multilabel":
        _read_separator(reader, statement)
    if task == "regression":
        for found in statement.take_all(_TARGETS):
            reader.state("data.target", names_in(found[0]), statement)
    wordings = [(field, _saying(role, COLUMN)) for field, role in _ROLES.get(task, {}).items()]
    for field, pattern in [*wordings, *_OTHER_WORDINGS.get(task, {}).items()]:
        for name in _take_names(statement, pattern):
            reader.state(field, name, statement)
    text = rf"{_TEXT}|text" if is_about_text(reader) else _TEXT
    reader.add("data.text", _take_names(statement, _saying(text, _COLUMNS)), statement)
    reader.add("data.files", _take_names(statement, _saying(_FILES, _COLUMNS)), statement)


def is_about_text(reader: Reader) -> bool:
    baselines = reader.of("modest", None, section=4)
    return "text" in reader.forms or any(re.search(VECTORISER_WORDS, each.text, re.I) for each in baselines)


def _saying(role: str, columns: str) -> str:
    """The ways of saying that columns have this role."""
    return (
        rf"(?<![\w`-])(?:{role})(?: columns?| fields?)?(?: (?:is|are)(?: in)?| in|:)? (?:the )?(?:columns? )?{columns}"
        rf"|{COLUMN}(?: column)? (?:is|as|holds|contains|gives|identifies) (?:the |each |an? )?(?:{role})\b"
        rf"|{columns} (?:are|hold|contain) (?:the )?(?:{role})\b"
        rf"|{COLUMN} \((?:the )?(?:{role})\)"
        rf"|^(?:{role}) column: \w+(?=\W*$)"
    )


def _take_names(statement: Statement, pattern: str) -> list[str]:
    names = []
    for found in statement.take_all(pattern):
        names += names_in(found[0]) or [found[0].rpartition(" ")[2]]
    return names


def _read_labelled(reader: Reader, statement: Statement) -> None:
    """These labels mean something else in a plan of one plain table."""
    label, task = statement.label.lower(), reader.value("task")
    if statement.field == "categorical" and label.startswith("text") and is_about_text(reader):
        statement.field = None
        statement.rest = f"free text column: {statement.rest}"
    elif statement.field == "split column" and (task in ("ranking", "forecasting") or reader.has_own_split):
        is_time = label.startswith(("time", "date"))
        if (is_time or label.startswith("group")) and (name := take_name(statement)):
            statement.field = None
            reader.state("data.time" if is_time else "data.group", name, statement)
    elif statement.field == "target" and task == "regression":
        if found := statement.take(f"^{COLUMN_LIST}"):
            reader.state("data.target", names_in(found[0]), statement)
    elif statement.field == "target" and task == "multilabel":
        _read_separator(reader, statement)


def _read_separator(reader: Reader, statement: Statement) -> None:
    """A table's cells are separated too, so the words since the last table must be about the tags."""
    for found in list(re.finditer(_SEPARATOR, statement.rest, re.I)):
        around = f"{statement.label} {statement.rest[: found.end() + len(' labels')]}"
        since_table = re.sub(rf"(?is)^.*(?:{FILE}|\bcsv\b|\bfiles?\b|\bcolumns\b)", "", around)
        if re.search(r"(?i)\b(?:tags?|labels?|targets?)\b", since_table):
            mark = next(filter(None, found.groups()))
            statement.blank(*found.span())
            reader.state("data.separator", _MARKS.get(mark.lower(), mark), statement)
