"""Section 3: the metrics, their direction, and the bootstrap."""

import ast
import re

from autocodabench.spec.expressions import CODE, as_call, calls_in, dotted, expression, keyword_of, set_keyword
from autocodabench.spec.known import AVERAGED, METRIC_NAME, NEEDS_SCORES, metric_call
from autocodabench.spec.reader.own_metrics import Measure, named_metrics_in, own_metrics_in, take_per
from autocodabench.spec.reader.reader import COUNT, NOT, Reader, count, group_of, singular
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.tasks import rules_of

_VARIABLES = {
    "y_true": r"y|y_?(true|test|ref|val)|truth|labels|targets?|reference",
    "y_pred": r"y_?(pred|hat)s?|preds?|predictions?|predicted",
    "y_score": r"(y_?)?(pred_)?(scores?|probs?|probas?|probabilities)|p",
}
_IS_BETTER = r"(?: values?| scores?)?[ _-](?:is[ _-]|are[ _-]|= )?better"
_DIRECTIONS = {
    "higher": rf"\b(?:higher|larger|greater|bigger|more){_IS_BETTER}|\bmaximi[sz]ed?\b|\bhighest \w* ?wins|↑",
    "lower": rf"\b(?:lower|smaller|less){_IS_BETTER}|\bminimi[sz]ed?\b|\blowest \w* ?wins|↓",
}
_BARE_DIRECTIONS = {
    "higher": r"|\b(?:higher|high|max|desc(?:ending)?)\b",
    "lower": r"|\b(?:lower|low|min|asc(?:ending)?)\b",
}
_SECONDARY = r"secondar|\balso\b|additional|alongside|as well|tie-?break|\bties\b|\bshow|\btoo\b"
_PREFERENCE = r"we (?:chose|prefer) it\b.* because\b"  # it names the metric that was passed over
_KEYWORD = r"""`?\b(average|pos_label|multi_class|zero_division|weights) ?= ?(['"]?)(\w+)\2`?"""
_RESAMPLES = rf"`?\b(?:n|b|n_\w+) ?= ?({COUNT})`?|({COUNT})(?= +(?:re)?(?:sampl|iter|repl|repe|draw|round|times))"


def read_metrics(reader: Reader) -> None:
    primary: dict[Measure, Statement] = {}
    secondary: dict[Measure, Statement] = {}
    directions: list[tuple[Measure | None, str, Statement]] = []  # None is for the primary metric
    loose_columns: list[tuple[str, Statement]] = []  # of a `per` that stands beside no single metric
    for statement in reader.of("primary", "secondary", "direction", "interval", None, section=3):
        if re.match(_PREFERENCE, statement.text, re.I):
            continue
        _read_interval(reader, statement)
        if statement.field == "secondary":
            statement.take(r"^\W*none\b")
        found = _measures_in(reader, statement) if statement.field not in ("direction", "interval") else []
        per = take_per(reader, statement)
        if per and len(found) == 1:
            found = [(found[0][0], found[0][1]._replace(per=per))]
        elif per:
            loose_columns.append((per, statement))
        _take_unit(reader, statement)
        aside = re.search(_SECONDARY, statement.rest, re.I)
        for position, measure in found:
            # In "Accuracy, and we also show F1" one metric ranks. In "Accuracy is also reported" none does.
            is_aside = aside is not None and (aside.start() < position or position > found[0][0] or len(found) == 1)
            tags = re.findall(r"(?i)\((primary|secondary)\)", statement.rest[position:])
            is_aside = tags[0].lower() == "secondary" if tags else is_aside
            (secondary if statement.field == "secondary" or is_aside else primary).setdefault(measure, statement)
        for position, direction in _directions_in(statement):
            before = [each for start, each in found if start < position] or [each for _, each in found[:1]]
            directions.append((before[-1] if before else None, direction, statement))
    if len(primary) > 1:
        fix = "Label one 'Primary' and the others 'Secondaries'."
        reader.ask(list(primary.values())[1], "It leaves open which metric ranks the leaderboard.", fix, "metrics")
    measures = list(primary | secondary) if primary else []
    for position, measure in enumerate(measures):
        for key, value in measure._asdict().items():
            if value:
                reader.state(f"metrics.{position}.{key}", value, primary.get(measure) or secondary[measure])
    for column, statement in loose_columns:
        if len(measures) == 1:
            reader.state("metrics.0.per", column, statement)
        else:
            question = f"It leaves open which metric is computed per {column}."
            reader.ask(statement, question, "Give each metric its own line.", "metrics")
    for about, direction, statement in directions if primary else []:
        reader.state(f"metrics.{measures.index(about) if about else 0}.better", direction, statement)


def _take_unit(reader: Reader, statement: Statement) -> None:
    """An error is in the target's unit, which the target's name or the line on the output gives."""
    unit = re.search(r"(?<=  )\W*in ([a-z]+)\b(?=\W*$)", statement.rest, re.I)
    described = " ".join([*reader.targets, *(each.text for each in reader.of("output"))])
    if unit and reader.value("task") == "regression" and singular(unit[1]) in described.lower():
        statement.blank(*unit.span())


def _measures_in(reader: Reader, statement: Statement) -> list[tuple[int, Measure]]:
    """Each metric once, in the order of the sentence."""
    found = [*own_metrics_in(statement), *named_metrics_in(reader, statement)]
    found += [(start, Measure(call=code)) for start, code in _metrics_in(reader, statement)]
    return sorted({measure: (start, measure) for start, measure in sorted(found, reverse=True)}.values())


def _metrics_in(reader: Reader, statement: Statement) -> list[tuple[int, str]]:
    found = []
    for span in list(re.finditer(CODE, statement.rest)):
        node = expression(span[1])
        is_function = node and re.search(r"\.|_(score|error|loss|corrcoef|deviance)$", dotted(node) or "")
        is_no_metric = re.fullmatch(_VARIABLES["y_score"], span[1]) or span[1].endswith(".py")
        if node and (any(calls_in(node)) or is_function) and not is_no_metric:
            statement.blank(*span.span())
            found.append((span.start(), _with_arguments(reader, statement, as_call(node))))
    written = " ".join(code for _, code in found)
    average = None
    fits_library = rules_of(reader.value("task")).estimator  # whose metrics take no lists of tags, and no masks
    for worded in list(re.finditer(METRIC_NAME, statement.rest, re.I)) if fits_library else []:
        call = metric_call(worded[0])
        if call is None or (written and statement.field != "secondary" and not _describes(call, written)):
            continue  # so the words are left over
        statement.blank(*worded.span())
        if _describes(call, written):
            continue
        # "Macro precision, recall and F1" averages all three.
        is_averaged = (dotted(call.func) or "").rpartition(".")[2] in AVERAGED
        average = keyword_of(call, "average") or (average if is_averaged else None)
        if average and not call.keywords:
            call.keywords.append(ast.keyword("average", average))
        found.append((worded.start(), _with_arguments(reader, statement, call)))
    statement.take_words_of(written)
    if "pos_label=" in written:
        statement.take(r"(?<=  )class\b")
    return sorted({code: (start, code) for start, code in reversed(found)}.values())


def _describes(call: ast.Call, written: str) -> bool:
    """Whether words only name a call that is written out beside them."""
    name = (dotted(call.func) or "").rpartition(".")[2]
    rooted = re.search(r"root_mean|squared=False|sqrt|\*\* 0\.5", written)
    stem = name.removeprefix("root_")
    if "squared" in name and stem in written and bool(rooted) != name.startswith("root_"):
        return f"{name}(" in written and written.count(stem) > 1
    present = re.search(rf"(?<![a-z_])(root_|top_k_)?{stem}\(", written)
    return bool(present) and all(ast.unparse(keyword.value) in written for keyword in call.keywords)


def _with_arguments(reader: Reader, statement: Statement, node: ast.expr) -> str:
    """The expression in terms of y_true, y_pred and y_score, with the arguments that stand beside it."""
    for pair in statement.take_all(_KEYWORD) if isinstance(node, ast.Call) else []:
        if isinstance(node, ast.Call) and keyword_of(node, pair[1]) is None:
            set_keyword(node, pair[1], int(pair[3]) if pair[3].isdigit() and not pair[2] else pair[3])
    called = {id(call.func) for _, call in calls_in(node)}
    for name in (each for each in ast.walk(node) if isinstance(each, ast.Name) and id(each) not in called):
        meant = [variable for variable, spellings in _VARIABLES.items() if re.fullmatch(spellings, name.id, re.I)]
        name.id = meant[0] if meant else name.id
    for function, call in reversed(list(calls_in(node))):
        if not re.search(r"\by_true\b", ast.unparse(node)):
            others = [each for each in call.args if ast.unparse(each) != "..."]
            call.args = [ast.Name("y_true"), ast.Name("y_score" if function in NEEDS_SCORES else "y_pred"), *others]
        for name in (each for each in ast.walk(call) if isinstance(each, ast.Name) and each.id == "y_pred"):
            if function in NEEDS_SCORES and reader.value("output") != "labels":
                name.id = "y_score"
    return ast.unparse(node)


def _directions_in(statement: Statement) -> list[tuple[int, str]]:
    if "higher" in statement.label.lower() and (answer := statement.take(r"^\W*(?:(yes|true)|no|false)\b")):
        return [(0, "higher" if answer[1] else "lower")]
    is_bare = statement.field == "direction" or "direction:" in statement.rest.lower()
    return [
        (found.start(), direction)
        for direction, pattern in _DIRECTIONS.items()
        for found in statement.take_all(pattern + (_BARE_DIRECTIONS[direction] if is_bare else ""))
    ]


def _read_interval(reader: Reader, statement: Statement) -> None:
    is_labelled = statement.field == "interval"
    declined = rf"{NOT}(?:bootstrap|confidence interval)\w*"
    if is_labelled:
        declined += r"|^\W*(?:none|no|n/a)\b"
    if statement.take(declined):
        return
    if not statement.take_all(r"\b(?:percentile )?bootstrap\w*") and "bootstrap" not in statement.label.lower():
        return
    reader.state("interval", {}, statement)
    if level := statement.take(r"\b(\d\d(?:\.\d+)?) ?%"):
        reader.state("interval.confidence", float(level[1]) / 100, statement)
    resamples = statement.take(_RESAMPLES)
    if is_labelled and not resamples:
        resamples = statement.take(rf"({COUNT})")
    if resamples:
        reader.state("interval.resamples", count(group_of(resamples)), statement)
    statement.take_all(r"\b(?:re)?(?:sampl|iter|repl|repe|draw|round)\w+|\bpercentiles?\b")
