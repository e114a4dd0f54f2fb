"""Finding a plan's title and its seven sections, in any heading style."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

NAMES = {1: "Task formulation", 2: "Data & splits", 3: "Metric", 4: "Baseline", 5: "Rules", 6: "Ethics", 7: "Schedule"}
OTHER = 8
_WORDS = {
    1: r"tasks?|problem|formulation",
    2: r"data|datasets?|splits?|splitting",
    3: r"metrics?|evaluation|scoring",
    4: r"baselines?",
    5: r"rules?",
    6: r"ethics|ethical|dual",
    7: r"schedule|timeline|phases|sustainability|dates|calendar",
}
_BESIDE = (
    r"and|the|of|use|sets?|definition|statement|description|considerations?|models?|competition|sources?|limits"
    r"|risks?|privacy"
)
_NUMBER = re.compile(r"(?:(?:section|part|step|§)\s*)?(?:\d{1,2}[.):]*|[IVX]{1,4}[.):])(?:\s*[-–—:]\s*|\s+)", re.I)


class Heading(NamedTuple):
    row: int
    style: str
    text: str
    section: int | None
    underlined: bool


class Section(NamedTuple):
    number: int
    first_line: int
    text: str


def split_sections(text: str) -> tuple[str, list[Section]]:
    """The title, and the sections in order. Text before the first section, or under another heading, is OTHER."""
    lines = text.split("\n")
    candidates = list(_headings(lines))
    chosen = _choose(candidates)
    first = chosen[0].row if chosen else len(lines)
    # Without sections, a plain first line is text like any other.
    title = next((each for each in candidates if each.row < first and (chosen or each.style != "plain")), None)
    for heading in [*chosen, *([title] if title else [])]:
        lines[heading.row : heading.row + 1 + heading.underlined] = [""] * (1 + heading.underlined)
    starts = [(0, OTHER), *((each.row, each.section or OTHER) for each in chosen), (len(lines), OTHER)]
    sections = [
        Section(number, start + 1, "\n".join(lines[start:end]))
        for (start, number), (end, _) in itertools.pairwise(starts)
    ]
    return title.text if title else "", sections


def _choose(candidates: list[Heading]) -> list[Heading]:
    """Headings of the style that names most sections, and others only for sections that it lacks."""
    named = defaultdict(set)
    for each in candidates:
        if each.section:
            named[each.style].add(each.section)
    if not named:
        return []
    style = max(named, key=lambda style: (len(named[style]), style.endswith("numbered")))
    seen, current, chosen = set(named[style]), None, []
    for each in candidates:
        alike = each.style.split()[0] == style.split()[0] and each.style[0] == "#"
        # Within sections 2 to 4, an unknown heading is a subheading, so that its text cannot escape being read.
        ends_section = alike and not each.section and current not in (None, 2, 3, 4)
        if ends_section or (each.section and (each.style == style or alike or each.section not in seen)):
            chosen.append(each)
            current = each.section or OTHER
            seen.add(current)
    return chosen


def _headings(lines: list[str]) -> Iterator[Heading]:
    fenced = False
    for index, raw in enumerate(lines):
        line = raw.strip()
        fenced ^= line.startswith(("```", "~~~")) and not re.fullmatch(r"```(markdown|md)", line)
        if fenced or not line or len(line) > 200 or not re.search(r"\w", line):
            continue
        underline = re.fullmatch(r"\s*([=-])\1{2,}\s*", lines[index + 1]) if index + 1 < len(lines) else None
        if marked := re.fullmatch(r"(#{1,6})\s*(.*?)[\s#]*", line):
            style, line, underline = marked[1], marked[2], None
        elif tagged := re.fullmatch(r"<h([1-6])[^>]*>(.*)</h\1>", line, re.I):
            style, line = "#" * int(tagged[1]), tagged[2]
        elif re.match(r"[-*+|>]\s", line):
            continue
        elif underline:
            style = "#" if underline[1] == "=" else "##"
        elif "**" in line or "__" in line:
            style = "bold"
        else:
            style = "plain"
        text = re.sub(r"\*\*|__|\\|^[^\w§*]+", "", line).strip(" *:")
        number = _NUMBER.match(text)
        section = _section_of(text[number.end() :] if number else text, loosely=bool(number) and style[0] == "#")
        if section or style[0] == "#" or not any(lines[:index]):
            yield Heading(index, f"{style} numbered" if number else style, text, section, bool(underline))


def _section_of(text: str, *, loosely: bool) -> int | None:
    if ":" in text and not loosely:
        return None
    words = re.findall(r"\w+", re.sub(r"\(.*\)", "", text).lower())
    for word in words:
        for section, pattern in _WORDS.items():
            if re.fullmatch(pattern, word):
                return section if loosely or all(re.fullmatch(f"{pattern}|{_BESIDE}", each) for each in words) else None
    return None
