"""A section's bullets, table rows, sentences and code, as statements that the readers use up piece by piece."""

import ast
import re
import textwrap
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from autocodabench.core.errors import LimitExceeded
from autocodabench.spec.dates import DATE
from autocodabench.spec.expressions import mark_code, parse
from autocodabench.spec.known import METRIC_NAME
from autocodabench.spec.reader.fields import field_of, home_of
from autocodabench.spec.reader.sections import OTHER, Section

MAX_STATEMENT = 10_000
_BOLD_LABEL = r"(?:\*\*|__)([^*`\n]{1,60}?)(?::(?:\*\*|__)|(?:\*\*|__)\s*[:—–=]|(?:\*\*|__)\s+-\s)"
_PLAIN_LABEL = re.compile(r"[*_(\[]*([A-Za-z][\w /&()'-]{0,45}?)[*_]*\s*(?::(?!//)[*_]*|\s[=—–-]\s|$)\s*")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)(?<!\bapprox)(?<!\bCh)[.!?]\s+(?=[A-Z`*\"\[])")
_GENERIC_HEADER = re.compile(r"values?|settings?|decision|choice|details?|spec\w*|definition|description|answer|", re.I)
# Outside the sections, the first of these that a sentence has says which rules may read it.
_TOPICS = {
    4: r"baseline",
    5: r"submissions? (?:a|per) day|per day|registration|time limit",
    7: rf"{DATE}|\bphase\b|deadline",
    2: r"\.(?:csv|tsv|xlsx|parquet|jsonl)\b(?<!predictions\.csv)|load_|make_|split|\btest set|hold out|`",
    3: rf"metric|\brank|{METRIC_NAME}",
}


class Statement:
    """One sentence, with the label of its line. Rules blank out of `rest` whatever they have understood."""

    def __init__(self, section: int, line: int, label: str, text: str, *, opens_line: bool = True) -> None:
        self.section, self.line, self.label, self.text = section, line, label, text
        self.opens_line = opens_line
        self.field = field_of(label, section)
        self.rest = text if self.field or not label or not opens_line else f"{label}: {text}"
        self.used = False
        self.fields: list[str] = []  # of the spec, that it has stated
        self.asides: list[str] = []  # descriptions beside what it has stated
        self.contradicted = False
        self.is_placed_by_guess = False
        self.has_rules_for_pages = False

    @property
    def quoted(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.search(pattern, self.rest, re.I)
        if found:
            self.blank(*found.span())
        return found

    def take_all(self, pattern: str) -> list[re.Match[str]]:
        found = list(re.finditer(pattern, self.rest, re.I))
        for each in found:
            self.blank(*each.span())
        return found

    def take_rest(self) -> str:
        rest = self.rest
        self.blank(0, len(rest))
        return rest

    def take_remarks(self, pattern: str) -> None:
        """Outside code. They do not count as something that a rule has read."""
        keeping_code = rf"(`[^`]*`)|{pattern}"
        without = re.sub(keeping_code, lambda found: found[1] or " ", self.rest, flags=re.I)
        self.rest = " ".join(without.split())  # from here on, two spaces show that a rule has taken something

    def take_words_of(self, code: str) -> None:
        """Words that only repeat a call beside them, as in "Spearman, `spearmanr(…)`"."""
        spelled = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", re.sub(r"\w+=(?:False|None)", "", code)).lower()
        known = re.findall(r"[a-z]+|\d+(?:\.\d+)?", spelled)
        for word in re.finditer(r"(?i)\bf(\d)\b|[a-z]{3,}|\d+(?:\.\d+)?", self.rest):
            written = (word[1] or word[0]).lower()
            if written in known or (len(written) > 5 and any(each.startswith(written) for each in known)):
                self.blank(*word.span())

    def set_aside(self, pattern: str, start: int = 0) -> None:
        """Descriptions are allowed beside some decisions. They are judged like sentences that no rule has read."""
        for found in re.compile(pattern, re.I).finditer(self.rest, start):
            self.asides.append(found[0])
            self.blank(*found.span())

    def set_comments_aside(self, pattern: str) -> None:
        """Those of which no rule has taken any part."""
        for found in re.finditer(pattern, self.rest, re.I):
            if "  " not in found[0] and not found[0].endswith(" "):
                self.set_aside(re.escape(found[0]), found.start())

    def blank(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + " " * (end - start) + self.rest[end:]
        self.used = True


def place_by_guess(statement: Statement) -> Statement:
    """The guess only chooses the rules. Unless they read the whole sentence, it is asked about."""
    by_label = [section for section in range(1, 5) if field_of(statement.label, section)]
    if statement.label.lower().endswith("phase"):  # in section 2 that label would give a test set's size
        by_label = []
    by_words = [section for section, pattern in _TOPICS.items() if re.search(pattern, statement.quoted, re.I)]
    section = home_of(statement.field) or next(iter([*by_label, *by_words]), 1)
    placed = Statement(section, statement.line, statement.label, statement.text, opens_line=statement.opens_line)
    placed.is_placed_by_guess = True
    return placed


def statements_of(section: Section) -> list[Statement]:
    tokens = MarkdownIt("commonmark", {"html": False, "maxNesting": 200}).enable("table").parse(_tidy(section.text))
    return list(_Walker(section).blocks(SyntaxTreeNode(tokens).children, ""))


def _tidy(text: str) -> str:
    text = text.translate(str.maketrans("‘’“”\u00a0\u202f", "''\"\"  ", "\u200b"))
    text = re.sub(r"<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.S)
    if re.search(r"(?m)^[ >]{120}|(?:[-*+>] ?){40}\w", text):
        raise LimitExceeded("The plan", "Its lists or quotes are nested over 30 deep.", "Flatten them.")
    return re.sub(r"(?m)^(\s*)[•◦▪–—]\s+", r"\1- ", textwrap.dedent(text))


class _Walker:
    def __init__(self, section: Section) -> None:
        self.section = section

    def blocks(self, nodes: list[SyntaxTreeNode], inherited: str) -> Iterator[Statement]:
        heading = lead = inherited  # `lead` is the label of a line that introduces the next block
        for node in nodes:
            line = self.section.first_line + (node.map[0] if node.map else 0)
            if node.type == "heading":
                heading = lead = node.children[0].content.strip("*_: ")
            elif node.type == "paragraph":
                made = list(self._paragraph(node.children[0].content, line, lead))
                yield from (each for each in made if each.text)
                introduces = made and (not made[-1].text or made[-1].text.endswith(":"))
                lead = (made[-1].label or made[-1].text.rstrip(":")) if introduces else heading
            else:
                yield from self._other(node, line, lead)
                lead = heading

    def _other(self, node: SyntaxTreeNode, line: int, lead: str) -> Iterator[Statement]:
        if node.type == "table":
            yield from self._table(node, lead)
        elif node.type in ("fence", "code_block"):
            yield from self._code(node.content, line + (node.type == "fence"), lead)
        elif node.type.endswith("_list"):
            for item in node.children:
                yield from self.blocks(item.children, lead)
        else:
            yield from self.blocks(node.children, lead)

    def _paragraph(self, content: str, line: int, lead: str) -> Iterator[Statement]:
        pieces: list[tuple[int, list[str]]] = []
        for offset, row in enumerate(content.split("\n")):
            if len(row) > MAX_STATEMENT:
                raise LimitExceeded(
                    f"Line {line + offset} of the plan", "It is over 10,000 characters.", "Break it up."
                )
            for position, part in enumerate(
                re.split(f"(?<=[.;,] )(?={_BOLD_LABEL.replace('([', '(?:[')})", row.strip())
            ):
                if position or not pieces or self._label(part)[0] or len(pieces[-1][1]) > 40:
                    pieces.append((line + offset, []))
                pieces[-1][1].append(part)
        for start, rows in pieces:
            label, text = self._label(" ".join(rows))
            if label or self._field(lead):
                for position, sentence in _sentences(text):
                    own_label = self._label(sentence) if position else ("", "")
                    if self._field(own_label[0]) or re.search(r"(?i)phase$", own_label[0]):
                        yield self._make(start, *own_label, "")
                    else:
                        yield self._make(start, label, sentence, lead, opens_line=not position)
                continue
            for position, sentence in _sentences(text):
                offset = sum(len(" ".join(rows[:count])) < position for count in range(1, len(rows)))
                yield self._make(start + offset, *self._label(sentence), lead)

    def _label(self, text: str) -> tuple[str, str]:
        text = re.sub(r"^\[[ xX]\]\s+", "", text)
        if bold := re.match(_BOLD_LABEL, text) or re.match(r"\*\*([^*`]{1,60}?)(?:\.\*\*|\*\*$)", text):
            return bold[1].strip(), text[bold.end() :].strip()
        plain = _PLAIN_LABEL.match(text)
        if plain and (self._field(plain[1]) or (":" in plain[0] and len(plain[1].split()) <= 3)):
            return plain[1], text[plain.end() :]
        return "", text

    def _field(self, label: str) -> str | None:
        sections = range(1, 5) if self.section.number == OTHER else [self.section.number]
        return next(filter(None, (field_of(label, section) for section in sections)), None)

    def _make(self, line: int, label: str, text: str, lead: str, *, opens_line: bool = True) -> Statement:
        if self._field(lead) == "note" or (self._field(lead) and not self._field(label)):
            label, text = lead, f"{label}: {text}" if label else text
        elif lead and not self._field(label):
            label = f"{lead} {label}".strip()
        return Statement(self.section.number, line, label, mark_code(text.strip()), opens_line=opens_line)

    def _table(self, table: SyntaxTreeNode, lead: str) -> Iterator[Statement]:
        rows = [
            (
                self.section.first_line + (row.map or (0, 0))[0],
                [cell.children[0].content.strip() for cell in row.children],
            )
            for part in table.children
            for row in part.children
        ]
        header = [cell.strip("*_: ") for cell in rows[0][1]]
        if len(rows) == 2 and all(map(self._field, header)) and not self._field(rows[1][1][0]):
            yield from (self._make(rows[1][0], *pair, lead) for pair in zip(header, rows[1][1], strict=True))
            return
        headless = len(header) == 2 and self._field(header[0]) and re.search(r"[`\d]", header[1])
        for line, (label, *cells) in rows if headless else rows[1:]:
            parts = []
            for name, cell in zip(header[1:], cells, strict=True):
                if cell and self._field(name) == "note":
                    yield self._make(line, name, cell, "")
                elif cell:
                    parts.append(cell if len(header) == 2 or _GENERIC_HEADER.fullmatch(name) else f"{name}: {cell}")
            yield self._make(line, label.strip("*_: "), "; ".join(parts), lead)

    def _code(self, content: str, line: int, lead: str) -> Iterator[Statement]:
        module = parse(textwrap.dedent(content), "exec")
        if not isinstance(module, ast.Module) or any(isinstance(node, ast.AnnAssign) for node in module.body):
            yield from (each for each in self._paragraph(content.rstrip(), line, lead) if each.text)
            return
        for node in module.body:
            is_call = isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
            names_result = is_call and all(isinstance(each, ast.Name | ast.Tuple) for each in node.targets)  # type: ignore[attr-defined]
            code = ast.unparse(node.value if names_result else node)  # type: ignore[attr-defined]
            yield self._make(line + node.lineno - 1, "", f"`{' '.join(code.splitlines())}`", lead)


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        before = text[start : end.start()]
        if before.count("`") % 2 == 0 and before.count("(") <= before.count(")"):
            yield start, text[start : end.start() + 1]
            start = end.end()
    yield start, text[start:]
