"""From a plan's text to a Reading. Rules take the phrases that they know, and what is left is accounted for."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from autocodabench.codabench.bundle.document import YamlError, load_yaml
from autocodabench.core.errors import InputError
from autocodabench.core.text import printable
from autocodabench.spec.expressions import CODE, parse
from autocodabench.spec.known import task_implied_by
from autocodabench.spec.model import Data, Draft
from autocodabench.spec.reader.accounting import account_for_all
from autocodabench.spec.reader.baseline import read_baselines
from autocodabench.spec.reader.data import read_counts, read_data
from autocodabench.spec.reader.forms import settle_forms
from autocodabench.spec.reader.kinds import read_header
from autocodabench.spec.reader.listed_columns import read_listed_columns
from autocodabench.spec.reader.metric import read_metrics
from autocodabench.spec.reader.own_split import check_prepared_source, read_own_split
from autocodabench.spec.reader.paraphrases import put_plainly
from autocodabench.spec.reader.reader import Reader, Stated, singular
from autocodabench.spec.reader.roles import read_roles, take_what_the_kind_means
from autocodabench.spec.reader.rules import read_rules
from autocodabench.spec.reader.schedule import number_phases, read_schedule
from autocodabench.spec.reader.seasons import read_season
from autocodabench.spec.reader.sections import NAMES, OTHER, split_sections
from autocodabench.spec.reader.signs import ask_about_kind, ask_about_vectorisers
from autocodabench.spec.reader.split import read_split
from autocodabench.spec.reader.statements import Statement, place_by_guess, statements_of
from autocodabench.spec.reader.task import read_outputs, read_task
from autocodabench.spec.reader.vocabulary import EXPECTED_SCORE, NEGATIONS, OPERATIONS, QUALIFIERS, REMARKS
from autocodabench.spec.reading import Origin, Reading, Values, put
from autocodabench.spec.tasks import TASKS

MAX_STATEMENTS = 5000
_EXACT = r"`spec: *([a-z_]+(?:\.(?:[a-z_]+|\d\d?))*) *= *([^`]+)`"


def read_plan(
    text: str, name: str, today: date | None = None, columns_of: Callable[[Data], list[str]] | None = None
) -> Reading:
    """Problems are questions. Only a text that is no plan at all raises."""
    text = printable(text)
    heading, statements = _statements(text, name)
    reader = Reader(statements)
    title = _title(heading, statements, name)
    exact = _take_exact_values(reader)
    imports = _take_imports(statements)
    for statement in statements:
        statement.take_remarks(REMARKS)
        put_plainly(statement)
        if statement.section == 4:
            statement.take_remarks(EXPECTED_SCORE)
    read_header(reader)
    read_task(reader)
    if "task" in exact and str(exact["task"].value) in TASKS:  # the kind decides which rules apply
        reader.stated["task"] = exact["task"]
    _read_tables_and_columns(reader)
    reader.columns = _columns(_values(reader, title, imports), columns_of)
    read_listed_columns(reader)
    reader.subject = _subject(title, reader)
    read_outputs(reader)
    read_split(reader)
    read_counts(reader)
    read_metrics(reader)
    is_task_implied = _imply_task(reader, exact)
    read_baselines(reader)
    read_rules(reader)
    read_schedule(reader)
    number_phases(reader)
    reader.stated |= exact
    if draft := _draft(_values(reader, title, imports)):
        settle_forms(reader, draft, exact)
        ask_about_vectorisers(reader, draft)
    if "task" not in exact:
        ask_about_kind(reader, _as_statement(heading, text), is_stated=not is_task_implied)
    values = _values(reader, title, imports)
    if is_task_implied:  # it is a default, so it has no line
        del reader.stated["task"]
    accounts = account_for_all(reader, _columns(values, columns_of), Path(name).name)
    doubted = [field for field, each in reader.stated.items() if each.by in reader.questions or each.by.contradicted]
    if is_task_implied:
        doubted.append("task")
    lines = {field: each.by.line for field, each in reader.stated.items()}
    asked = [each.model_copy(update={"field": _in_the_spec(each.field, reader)}) for each in reader.questions.values()]
    reading = Reading(
        origin=Origin(Path(name).name, lines),
        text=text,
        values=values,
        tentative=frozenset(doubted),
        asked=tuple(asked),
        unread=tuple(accounts.unread),
        prose=tuple(accounts.prose),
        claims=tuple(reader.claims),
        warnings=tuple(accounts.warnings),
        assumed=tuple(reader.assumed),
    )
    return replace(reading, today=today) if today else reading


def _statements(text: str, name: str) -> tuple[str, list[Statement]]:
    heading, sections = split_sections(text)
    statements = [statement for section in sections for statement in statements_of(section)]
    if len(statements) > MAX_STATEMENTS:
        raise InputError(f"{name} has over {MAX_STATEMENTS:,} statements. Move long text into pages, with --assets.")
    numbers = {section.number for section in sections}
    if numbers == {OTHER} and not re.search(r"(?i)predict|classif|regress|\.csv|load_|make_|metric|baseline", text):
        raise InputError(f"{name} has none of a plan's sections. Give it these headings: {', '.join(NAMES.values())}.")
    if not numbers >= {2, 3}:  # so the decisions may stand anywhere
        statements = [place_by_guess(each) if each.section == OTHER else each for each in statements]
    return heading, statements


def _title(heading: str, statements: list[Statement], name: str) -> str:
    stated = [each.take_rest().strip('`*". ') for each in statements if each.field == "title"]
    around = r"(?i)^(?:implementation |competition )?plan\b\s*(?:for\b|[-—–:])?|[-—–:]\s*(?:implementation )?plan$"
    title = next(iter(stated), "") or re.sub(around, "", heading).strip("` ") or Path(name).stem or "Competition"
    is_slug = re.fullmatch(r"[a-z0-9_-]+", title)
    return (re.sub(r"[-_]", " ", title).capitalize() if is_slug else title)[:256]


def _take_exact_values(reader: Reader) -> dict[str, Stated]:
    """`spec: split.seed = 7` sets any field of the spec, over whatever the words say."""
    exact = {}
    for statement in reader.statements:
        for found in statement.take_all(_EXACT):
            statement.fields.append(found[1])
            statement.field = None
            try:
                exact[found[1]] = Stated(load_yaml(found[2], "The plan")[0].value, statement)
            except YamlError as error:
                reader.ask(statement, f"Its value is not valid YAML ({error}).", "Put it in quotes.")
    return exact


def _take_imports(statements: list[Statement]) -> dict[str, str]:
    imports: dict[str, str] = {}
    for statement in statements:
        for span in list(re.finditer(CODE, statement.rest)):
            module = parse(span[1], "exec") if re.match(r"from |import ", span[1]) else None
            node = module.body[0] if isinstance(module, ast.Module) and len(module.body) == 1 else None
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imports |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
                statement.blank(*span.span())
    return imports


def _read_tables_and_columns(reader: Reader) -> None:
    read_own_split(reader)
    read_roles(reader)
    read_data(reader)
    check_prepared_source(reader)
    for statement in reader.statements:
        read_season(reader, statement)
    for statement in reader.of("source", "target", "split", None, section=2):
        take_what_the_kind_means(reader, statement)


def _imply_task(reader: Reader, exact: dict[str, Stated]) -> bool:
    """A metric such as accuracy, or an estimator such as Ridge, leaves no choice."""
    hints = [each for each in reader.statements if each.section in (2, 3, 4) and each.field != "note"]
    calls = [str(each.value) for field, each in reader.stated.items() if field.endswith((".call", ".source"))]
    task = task_implied_by(" ".join(calls)) or task_implied_by(" ".join(each.text for each in hints))
    if "task" in reader.stated or "task" in exact or not task:
        return False
    reader.stated["task"] = Stated(task, hints[0])
    reader.assumed.append(f"Task kind: {task}.")
    return True


def _values(reader: Reader, title: str, imports: dict[str, str]) -> Values:
    values: Values = {"spec": 1, "title": title, "phases": [{} for _ in range(reader.phase_count)]}
    for field, stated in reader.stated.items():
        value = stated.value
        if field.endswith(".call") and isinstance(value, str):
            value = re.sub(r"""(?<![\w.'"])[A-Za-z_]\w*(?=[.(])""", lambda name: imports.get(name[0], name[0]), value)
        try:
            put(values, field, dict(value) if isinstance(value, dict) else value)
        except (ValueError, TypeError, AttributeError):
            reader.ask(stated.by, f"{field} is no place in a spec.", "See docs/spec.md.", field)
    return values


def _draft(values: Values) -> Draft | None:
    """None if a value does not fit, which is a question of its own."""
    try:
        return Draft.model_validate(values)
    except ValidationError:
        return None


def _as_statement(heading: str, text: str) -> Statement:
    line = text.partition(heading or "\n")[0].count("\n") + 1
    return Statement(OTHER, line, "", heading)


def _columns(values: Values, columns_of: Callable[[Data], list[str]] | None) -> list[str]:
    try:
        data = Data.model_validate(values.get("data", {}))
    except ValidationError:
        return []
    return columns_of(data) if columns_of and data.file else []


def _subject(title: str, reader: Reader) -> set[str]:
    """The nouns in which the plan describes its own rows and target."""
    described = [each.text for each in reader.statements if each.section in (1, OTHER) or each.field == "source"]
    text = " ".join([title, *reader.targets, reader.value("data.id") or "", *described])
    words = re.findall(r"[^\W\d_]{3,}", text)
    return {singular(word) for word in words if not re.fullmatch(f"{NEGATIONS}|{QUALIFIERS}|{OPERATIONS}", word, re.I)}


def _in_the_spec(field: str, reader: Reader) -> str:
    """A question's field, without the names that only the rules use."""
    if field.startswith("_"):
        return "phases" if field == "_single" else "split.kind"
    last = str(reader.phase_count - 1)
    return re.sub(r"(?<=^phases\.)(all|feedback|final)", lambda name: last if name[1] == "final" else "0", field)
