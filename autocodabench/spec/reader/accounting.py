"""What becomes of each sentence once the rules have taken what they understand: it is read, shown, or asked about."""

import re
from dataclasses import dataclass, field

from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Quote
from autocodabench.core.text import listing, shorten
from autocodabench.spec.expressions import CODE
from autocodabench.spec.reader import vocabulary
from autocodabench.spec.reader.doubts import Unread
from autocodabench.spec.reader.fields import BACKGROUND, DECIDES, home_of
from autocodabench.spec.reader.reader import Reader
from autocodabench.spec.reader.sections import OTHER
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reading import Prose

_ENFORCEABLE = (
    r"approv\w+|invit\w+|vett\w+|admit\w+|migrat\w+|carr(?:y|ies|ied) over|time limit|per day|a day|daily"
    r"|(?:best|last) (?:submission|entry|score)|leaderboards?|scores?|blind"
)
_DELICATE = (
    r"data(?:$|\.(?:source|target|train|test|feedback|final|prepare|text|files|group|time|season|separator))"
    r"|split|metrics\.0\.(?:call|name|file|per)|baseline|ids"
)
_MAIN_FIELDS = {1: "task", 2: "data", 3: "metrics", 4: "baseline", 5: "phases", 7: "phases"}


@dataclass
class Accounts:
    """The sentences that set nothing."""

    file: str
    prose: list[Prose] = field(default_factory=list)
    unread: list[Quote] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    def warn(self, id: str, statement: Statement, cause: str, fix: str) -> None:
        message = f'Line {statement.line}, "{shorten(statement.quoted, 300)}", {cause}.'
        self.warnings.append(finding(id, message, fix, self.file, statement.line))


def account_for_all(reader: Reader, columns: list[str], file: str) -> Accounts:
    accounts = Accounts(file)
    settled = {name.casefold() for name in _settled_columns(reader)}
    open_columns = [name for name in columns if len(name) > 1 and name.casefold() not in settled]
    if len(open_columns) == 1 and open_columns in (
        reader.value("data.text"),
        reader.value("data.files"),
    ):  # the only input cannot be withheld
        open_columns = []
    for statement in reader.statements:
        is_shown = _account_for(reader, statement, open_columns, accounts)
        _doubt_reasons(reader, statement, open_columns)
        credits_source = statement.fields == ["data.source"] and re.search(r"[(\[]", re.sub(CODE, "", statement.text))
        is_shown = is_shown or statement.has_rules_for_pages or bool(credits_source)
        is_note = statement.field in ("note", *BACKGROUND)
        prose = Prose(statement.section, statement.line, statement.label, statement.text, is_shown, is_note)
        accounts.prose.append(prose)
    return accounts


def _settled_columns(reader: Reader) -> list[str]:
    """Columns whose part the plan has stated, so that naming one again changes nothing."""
    single = [reader.value(f"data.{key}") for key in ("id", "group", "time")]
    hidden = reader.value("data.hidden")
    named = [*reader.targets, *filter(None, single), *(hidden if isinstance(hidden, list) else [])]
    return [str(name) for name in named]


def _account_for(reader: Reader, statement: Statement, columns: list[str], accounts: Accounts) -> bool:
    """Returns whether the pages show it."""
    if statement.fields and _left_over(statement):
        if not statement.field and statement.section != 7:  # there an unknown label may be a phase of its own
            statement.set_aside(f"^{re.escape(statement.label)}:")
        # A few words too easily change the data, a split, a metric or a baseline, so there only a reason may stand.
        is_delicate = any(re.match(_DELICATE, name) for name in statement.fields)
        statement.set_comments_aside(vocabulary.REASONS if is_delicate else vocabulary.COMMENTS)
    left = _left_over(statement)
    is_preamble = statement.section == OTHER and re.search(vocabulary.PREAMBLE, statement.text, re.I)
    is_harmless = statement.field == "note" or (
        not statement.fields and re.match(vocabulary.HARMLESS, statement.text, re.I)
    )
    if is_harmless or (is_preamble and not statement.fields):
        return not is_preamble and statement.field == "note"
    promises = statement.field in DECIDES and statement.opens_line and not statement.text.endswith(":")
    # A later sentence that only names again what is decided is judged like one that was not read.
    decides = any(name not in reader.stated or reader.stated[name].by is statement for name in statement.fields)
    if left and (decides or promises):
        question = f"It sets a decision, and this part of it is not understood: {listing(left, 8)}."
        _ask(reader, statement, question, "" if statement.fields else DECIDES[str(statement.field)])
        return False
    if promises and not statement.used:
        _ask(reader, statement, "It names nothing that can be built.", DECIDES[str(statement.field)])
        return False
    is_read = (statement.used or not re.search(r"\w", statement.rest)) and not left
    whole = statement.text if statement.field else statement.quoted
    text = " ".join(statement.asides) if is_read else whole
    if not re.search(r"\w", text):
        return False
    if doubt := Unread(reader, statement, text, columns).doubt(is_aside=is_read):
        _ask(reader, statement, doubt.question, doubt.field)
        return False
    may_be_enforced = statement.section in (5, 7, OTHER) and re.search(rf"\b(?:{_ENFORCEABLE})\b", text, re.I)
    if statement.field in BACKGROUND and not may_be_enforced:
        return statement.label.lower() != "how scored"  # the pages say that from the spec
    accounts.unread.append(Quote(line=statement.line, quote=statement.quoted))
    if statement.section in (2, 3, 4) and not (is_read and statement.field in ("source", "target")):
        accounts.warn(
            "plan-not-interpreted", statement, "has words that are not interpreted", "Check that they change nothing."
        )
    elif may_be_enforced:
        fix = "If the platform is to enforce it, set it in specs/competition_spec.yaml and build that."
        accounts.warn("plan-not-enforced", statement, "may state a rule that is not set in the bundle", fix)
    return not is_read


def _doubt_reasons(reader: Reader, statement: Statement, columns: list[str]) -> None:
    """The rules pass over what follows "because", where a decision can stand all the same."""
    if statement.field == "note" or statement in reader.questions:
        return
    for reason in re.findall(vocabulary.BECAUSE, statement.text, re.I):
        if doubt := Unread(reader, statement, reason, columns).doubt_as_reason():
            _ask(reader, statement, doubt.question, doubt.field)
            return


def _ask(reader: Reader, statement: Statement, question: str, about: str) -> None:
    """The suggested answer is what the rules did understand."""
    about = about or next(iter(statement.fields), _MAIN_FIELDS.get(statement.section, "title"))
    understood = {name: reader.value(name) for name in statement.fields if name in reader.stated}
    shown = "; ".join(f"{name}: {value}" for name, value in understood.items())
    answer = f"{shown}, unless that part changes it." if shown else f"Set `{about}` to what it means, if anything."
    reader.ask(statement, question, f"{answer} In a plan, 'Note:' marks a sentence that changes nothing.", about)


def _left_over(statement: Statement) -> list[str]:
    glue = vocabulary.GLUE.get(home_of(statement.field) or statement.section, vocabulary.GLUE[5])
    words = re.findall(r"`[^`]*\w[^`]*`|\w+n't|[^\W_]+(?:\.\d+)?|[<>≠≤≥¬!](?= ?\w)", statement.rest)
    return [word for word in words if word.lower() not in glue]
