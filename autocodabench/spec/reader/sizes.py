"""Section 2: the share, count or period of each part of the split."""

import itertools
import re

from autocodabench.spec.dates import DATE, MONTH, AmbiguousDate, date_parts
from autocodabench.spec.reader.data import ABOUT
from autocodabench.spec.reader.reader import Reader, Stated, count, singular
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reading import Claim

PART = re.compile(
    r"\b(?:(?P<train>train(?:ing)?)|(?:(?P<feedback>feedback|validation|val|dev|development|public)"
    r"|(?P<final>final|private))(?: \((?:feedback|final|public|private)\))?"
    r"(?:[- ]phase)?(?:'s)?(?:[- ]test(?:ing|s)?)?|(?P<test>test(?:ing)?|h[eo]ld[- ]?out))"
    r"(?:_size\b|\b)",
    re.I,
)
_REST = r"(?P<rest>\b(?:the )?(?:rest|remainder|remaining rows)\b)"
_FRACTIONS = {"a third": "33.33333333%", "a quarter": "25%", "a fifth": "20%", "half": "50%"}
_SIZE = (
    rf"{_REST}|(?:(?P<place>first|earliest|oldest|last|latest|newest|most recent"
    rf"|next) )?(?P<about>{ABOUT} ?)?(?<![\w.-])"
    r"(?:(?P<percent>\d{1,3}(?:[.,]\d+)?) ?(?:%|per ?cent)|(?P<share>0?\.\d+)|(?P<count>\d{1,3}(?:,\d{3})+|\d{1,12})\b)"
)
_RATIO = r"(?<![\d.-])(\d\d?) ?%? ?[/:-] ?(\d\d?) ?%?(?: ?[/:-] ?(\d\d?) ?%?)?(?![\d-])"
# Atomic, so that the parts of one date are never taken for the two ends of a range.
_POINT = rf"`?(?>{DATE}|\d{{4}}-\d\d(?![\d-])|{MONTH} \d{{4}}|\d{{1,12}}(?:\.\d+)?)`?"
_BOUNDS = {
    "to": r"on or before|up to(?: and including)?|until|through|<=|≤|(?:and|or) (?:earlier|before)",
    "from": r"on or after|from|since|starting|>=|≥|(?:and|or) (?:later|after)|onwards?",
    "before": r"before|earlier than|prior to|<",
    "after": r"after|later than|>",
}
_PERIOD = (
    rf"{_REST}|(?:from |between )?(?P<low>{_POINT}) ?(?P<joint>to|through|until|and|[-–—]|\.\.) ?(?P<high>{_POINT})"
    rf"|(?:(?P<sign>{'|'.join(_BOUNDS.values())}) ?)?(?<![\w.])(?P<point>{_POINT})"
    r"(?: (?P<tail>(?:and|or) (?:later|after|earlier|before)|onwards?))?"
)
_SAME_FOR_PHASES = (
    r"\b(?:one|a single|the same|two|separate) (?:held-out )?"
    r"(?:test sets? (?:per|for each|for both|in both|serves both) phases?|(?=test sets? (?:with|of)\b))"
)
_EACH_OF_TWO = r"([\d.]+ ?%) each (?:for|to|in) (?:the )?feedback and (?:the )?final"
_VERB_THEN_PART = (
    r"(?i)\b(?:use|keep|reserve|with|and) (\d\S+) (?:for|as) (?:the )?(feedback|final|test)(?: one| test)?"
)
Parts = list[tuple[str, re.Match[str]]]


def read_sizes(reader: Reader, statements: list[Statement]) -> None:
    counts: list[tuple[str, re.Match[str], Statement]] = []
    for statement in statements:
        statement.take_all(_SAME_FOR_PHASES)
        # "Train on 2021, use 2022 for feedback" names the part first, and then last.
        if re.search(r"(?i)train on", statement.rest):
            statement.rest = re.sub(_VERB_THEN_PART, r"\2 \1", statement.rest)
        _take_names_of_rows(reader, statement)
        statement.rest = re.sub(_EACH_OF_TWO, r"\1 feedback, \1 final", statement.rest)
        for words, share in _FRACTIONS.items():
            statement.rest = re.sub(rf"(?i)\b(?:{words}|one[- ]{words[2:]})\b", share, statement.rest)
        statement.take_all(r"(?<=%) of (?:the |all )?(?!train|test)[a-z]+s\b")
        is_dated = not re.search(r"%|\brows\b.*\bfirst|(?:first|last|latest|recent) \d", statement.rest)
        if reader.value("split.kind") == "temporal" and is_dated and not re.search(r"(?i)size", statement.label):
            _read_periods(reader, statement)
        elif not _read_ratio(reader, statement):
            counts += [(part, found, statement) for part, found in _read_shares(reader, statement)]
    _settle_counts(reader, counts)
    _settle_parts(reader)


def _take_names_of_rows(reader: Reader, statement: Statement) -> None:
    """'45 flowers' are 45 rows, if the plan is about flowers and neither a column nor the split could group them."""
    if reader.value("split.kind") in ("grouped", "temporal"):
        return
    for noun in re.finditer(r"(?<=\d )[a-z]+s\b", statement.rest):
        if singular(noun[0]) in reader.subject and not reader.names_a_column(noun[0]):
            statement.blank(*noun.span())


def _pair(statement: Statement, pattern: str) -> Parts:
    """Parts and values must take turns, as in '70% train, 30% test' or 'train on 2007, test on 2008'."""
    values = list(re.finditer(pattern, statement.rest, re.I))
    tokens: list[tuple[int, str | re.Match[str]]] = [(value.start(), value) for value in values]
    tokens += [(found.start(), found.lastgroup or "") for found in PART.finditer(statement.rest)]
    if statement.field == "part" and (labelled := PART.search(statement.label)):
        tokens = [(-1, labelled.lastgroup or ""), *(each for each in tokens if each[1] != labelled.lastgroup)]
    ordered = [token for token, _ in itertools.groupby(token for _, token in sorted(tokens, key=lambda each: each[0]))]
    if len(ordered) == 3 and ordered[0] == ordered[2]:  # "hold out 25% for testing"
        ordered.pop()
    paired = []
    for first, second in itertools.zip_longest(ordered[::2], ordered[1::2]):
        part, value = (first, second) if isinstance(ordered[0], str) else (second, first)
        if not isinstance(part, str) or not isinstance(value, re.Match):
            return []
        paired.append((part, value))
    for _, value in paired:
        statement.blank(*value.span())
    return [(part, value) for part, value in paired if not value["rest"]]


def _read_ratio(reader: Reader, statement: Statement) -> bool:
    ratio = re.search(_RATIO, statement.rest)
    shares = [int(each) for each in ratio.groups() if each] if ratio else []
    if not ratio or sum(shares) != 100:
        return False
    named = list(dict.fromkeys(found.lastgroup for found in PART.finditer(statement.quoted)))
    usual = ["train", "test"] if len(shares) == 2 else ["train", "feedback", "final"]
    if len(named) == len(shares) or shares[0] == max(shares):  # a bare "20/80" could be either way round
        statement.blank(*ratio.span())
        for part, share in zip(named if len(named) == len(shares) else usual, shares, strict=True):
            reader.state(f"split.{part}", share / 100, statement)
    return True


def _read_shares(reader: Reader, statement: Statement) -> Parts:
    """Returns the counts, which a share elsewhere may overrule."""
    asides = (
        statement.take_all(rf"(?<=[%a-z] )\({ABOUT}? ?[\d,]+(?: \w+)?(?: each)?\)") if "%" in statement.rest else []
    )
    paired = _pair(statement, _SIZE)
    for part, found in paired:
        if found["place"]:
            is_early = found["place"].lower() in ("first", "earliest", "oldest")
            if is_early != (part == "train"):
                reader.ask(statement, "Training rows must come before test rows.", "Turn the two round.", "split")
            reader.state("_not_shuffle", True, statement)
        if not found["count"]:
            share = float(found["share"] or float(found["percent"].replace(",", ".")) / 100)
            reader.state(f"split.{part}", round(share, 10), statement)
    if asides and not paired:
        reader.ask(statement, "Its sizes cannot be given to the parts.", "Write: 70% train, 30% test.", "split")
    return [(part, found) for part, found in paired if found["count"]]


def _settle_counts(reader: Reader, counts: list[tuple[str, re.Match[str], Statement]]) -> None:
    """Beside a share or a period, a count only describes. An approximate training count leaves it the rest."""
    has_sizes = any(f"split.{part}" in reader.stated for part in PART.groupindex)
    for part, found, statement in counts:
        statement.fields.append("split")
        if has_sizes and not found["about"]:
            reader.claims.append(Claim(f"{part} rows", count(found["count"]), statement.line))
        elif not has_sizes and not (found["about"] and part == "train" and len(counts) > 1):
            reader.state(f"split.{part}", count(found["count"]), statement)


def _settle_parts(reader: Reader) -> None:
    tests = [part for part in ("feedback", "test", "final") if f"split.{part}" in reader.stated]
    if len(tests) < 3:  # one test set is 'test' and two are 'feedback' and 'final', whatever the plan calls them
        stated = [reader.stated.pop(f"split.{part}") for part in tests]
        names = ["test"] if len(tests) == 1 else ["feedback", "final"]
        reader.stated |= {f"split.{name}": each for name, each in zip(names, stated, strict=False)}
    sizes: list[Stated] = [each for field, each in reader.stated.items() if field[6:] in PART.groupindex]
    train = reader.stated.get("split.train")
    if train and len(sizes) > 1 and all(isinstance(each.value, float) for each in sizes):
        total = sum(each.value for each in sizes)
        if abs(total - 1) < 0.001:
            del reader.stated["split.train"]
        elif "train_size" not in train.by.text:  # a call may leave rows out
            reader.ask(train.by, f"The shares add up to {total:.0%}.", "Make them add up to 100%.", "split")


def _read_periods(reader: Reader, statement: Statement) -> None:
    statement.take_all(
        rf"`{re.escape(reader.value('data.time') or '')}`|\(?\binclusive\b\)?|\b(?:years?|seasons?|months?|days?"
        rf"|dates?)\b(?= \d| up to| before| from)"
    )
    for part, found in _pair(statement, _PERIOD):
        try:
            reader.state(f"split.{part}", _period(found, part), statement)
        except AmbiguousDate as error:
            reader.ask(statement, f"It {error}.", "Write dates like 2027-03-01.", f"split.{part}")


def _period(found: re.Match[str], part: str) -> dict[str, str]:
    if found["low"]:
        low, high = _point(found["low"]), _point(found["high"])
        is_list = found["joint"].lower() == "and" and "between" not in found[0].lower()
        if is_list and not (low.isdigit() and high == str(int(low) + 1)):
            raise AmbiguousDate("lists two periods that do not follow each other")
        return {"from": low, "to": high}
    point, words = _point(found["point"]), found["tail"] or found["sign"]
    # "Rows from 2007 are the training set" means that year; "test from 2023" means onwards.
    names_rows = part == "train" or re.search(r"(?i)(?:rows|data|those|records) $", found.string[: found.start()])
    if not words or (words.lower() == "from" and point.isdigit() and names_rows):
        return {"from": point, "to": point}
    return {next(bound for bound, pattern in _BOUNDS.items() if re.fullmatch(pattern, words, re.I)): point}


def _point(text: str) -> str:
    text = text.strip("`")
    if re.fullmatch(r"\d+(?:\.\d+)?", text):
        return text
    return "-".join(f"{part:02}" for part in date_parts(text))
