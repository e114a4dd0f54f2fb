"""Whether words that no rule has read could change the competition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.spec.dates import DATE, MONTH
from autocodabench.spec.known import METRIC_NAME
from autocodabench.spec.reader import vocabulary
from autocodabench.spec.reader.fields import BACKGROUND, DECIDES
from autocodabench.spec.reader.reader import Reader
from autocodabench.spec.reader.sections import OTHER
from autocodabench.spec.reader.statements import Statement

# The decisions of each section, by the fields of which one must be stated.
_DECISIONS = {
    1: {"task": "task", "submission": "submission"},
    2: {"data.source": r"data\.(?:source|train|prepare)", "split": r"split\..*|data\.(?:train|prepare)"},
    3: {"metrics": r"metrics\..*"},
    4: {"baseline": r"baseline\..*"},
    7: {"phases": r"phases\.\d+\.(?:start|end|days)"},
}
_DESCRIBES = (
    r"\W*(?:(?:(?:participants|you|we|teams) (?:will )?)?(?:predict|classify|estimate|given)|the (?:goal|aim|task) is"
    r"|each row (?:is|describes|holds)|(?:the )?data (?:\w+ )?(?:collected|gathered|measured|recorded|comes? from))\b"
)
_SENDING = r"(?:submit|upload|send|hand in|deliver)\w*|submissions?"
_SENT = r"code|notebooks?|scripts?|files?|predictions|results?|csv|models?|answers?"
_PEOPLE = r"participants?|entrants?|teams?|students?|competitors?|people|you|they|we|us|everyone"
_SPLIT = r"train(?:ing)?|test(?:ing)?|split|held[- ]out|hold out|seed|rows? (?:with|whose|where)|proportions?|fresh"
_RANKING = r"rank\w*|primary|wins?|winners?|better|decide[ds]?|scored by|counts?"
_HORIZON = r"(?:next|coming|following|last|final|\d+) (?:\w+ )?(?:hour|day|week|month|quarter|year|step)s?"
_TIMES = (
    rf"\d ?[ap]\.?m|\d:\d\d|noon|mid(?:day|night)|hours?|time ?zone|(?:times|deadlines) are|(?:of|in|mid-?) ?{MONTH}"
)


class Doubt(NamedTuple):
    """A question, and the field of the spec that it may be about."""

    question: str
    field: str


class Unread:
    """A sentence that no rule has read, or the comments beside a decision."""

    def __init__(self, reader: Reader, statement: Statement, text: str, columns: list[str]) -> None:
        self.reader, self.statement, self.text, self.columns = reader, statement, text, columns
        self.section = statement.section

    def doubt(self, *, is_aside: bool) -> Doubt | None:
        if self.statement.field in BACKGROUND:
            return next(self._about_background(), None)
        doubts = self._about_comment() if is_aside else self._about_sentence()
        return next(self._about_any(), None) or next(doubts, None)

    def doubt_as_reason(self) -> Doubt | None:
        """A reason may speak of anything, but not ask for what the plan sets nowhere."""
        column = self._column()
        if column and self._has(vocabulary.KEEPING_BACK):
            return Doubt(f"Its reason may withhold the column '{column}', and is not understood.", "data.hidden")
        if self._has(vocabulary.SEPARATION) and self._is_open(r"data\.(?:group|time|train|prepare)"):
            return Doubt("Its reason may keep groups of rows together, and the plan names no group.", "data.group")
        return None

    def _has(self, pattern: str) -> str | None:
        found = re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self.text, re.I)
        return found and found[0]

    def _column(self) -> str | None:
        """'A year' and 'first-year' do not mean the column."""
        names = "|".join(map(re.escape, self.columns))
        return self._has(rf"(?<!-)(?<!\ba )(?<!\bone )(?<!\d )(?:{names})") if names else None

    def _about_background(self) -> Iterator[Doubt]:
        """Such a line may describe the data. It may not select from it."""
        restricts = self._has(f"{vocabulary.NEGATIONS}|{vocabulary.WITHHOLDING}")
        column = self._column()
        names_in_code = column and f"`{column}`" in self.statement.rest
        is_input = self.statement.field == "input"
        if is_input and not restricts and all(f"`{name}`" in self.text for name in self.columns) and self.columns:
            return  # it lists all that participants get anyway
        if is_input and not self.reader.value("data.inputs") and (names_in_code or self._has("only|first|except")):
            yield Doubt("It may limit the inputs, and is not understood.", "data.inputs")
        if column and (restricts or (names_in_code and self._has("predicts?"))):
            yield Doubt(f"It names the column '{column}', and is not understood.", "data.hidden")
        acts = self._has(r"(?:sub|over|under|re|down|up)-?sampl\w+|train on|test on|test set is")
        if self.section == 2 and acts and not re.match(r"(?i)no(?:ne)?\b", self.text):
            yield Doubt(f"It could change the data or the split, and '{acts}' in it is not understood.", "split")

    def _about_any(self) -> Iterator[Doubt]:
        if column := self._column():
            yield Doubt(f"It names the column '{column}', and is not understood.", "data.hidden")
        task = str(self.reader.value("task"))
        if self.section in (1, OTHER) and (other := self._other_task(task)):
            usual = task if task in vocabulary.OWN_WORDS else "classification or regression of one target"
            yield Doubt(f"'{other}' may ask for another task than {usual}.", "task")
        if self.section not in (5, 6, 7) and (word := self._has(vocabulary.DELICATE_WORDS.get(task, "(?!)"))):
            yield Doubt(f"It could change the {task} task, and '{word}' in it is not understood.", "data")
        if task == "forecasting" and self._is_open(_DECISIONS[2]["split"]) and (span := self._has(_HORIZON)):
            yield Doubt(f"'{span}' may be the test period, and the plan leaves `split` open.", "split")

    def _other_task(self, task: str) -> str | None:
        own_words = vocabulary.OWN_WORDS.get("several targets" if len(self.reader.targets) > 1 else task)
        if not own_words or self._has(vocabulary.NEGATIONS):
            return self._has(vocabulary.OTHER_TASKS)
        return self._has(rf"(?!(?:{own_words})\b)(?:{vocabulary.OTHER_TASKS})")

    def _about_comment(self) -> Iterator[Doubt]:
        statement = self.statement
        if statement.fields == ["data.hidden"] or statement.field == "secondary":
            return  # it says why
        own_words = {2: _SPLIT, 5: r"\d+", 7: r"\d+"}.get(self.section, "$^")
        word = self._has(f"{vocabulary.NEGATIONS}|{vocabulary.OPERATIONS}|{vocabulary.QUALIFIERS}|{own_words}")
        if word:
            yield Doubt(f"It sets a decision, and '{word}' in it is not understood.", "")

    def _about_sentence(self) -> Iterator[Doubt]:
        statement, section = self.statement, self.section
        if day := self._has(DATE):
            yield Doubt(f"It names the date {day}, and is not understood.", "phases")
        negates_decision = statement.field in DECIDES and self._has(vocabulary.NEGATIONS) and not statement.fields
        if statement.is_placed_by_guess or negates_decision:
            yield Doubt(
                "It stands where decisions are made, and is not understood.", DECIDES.get(str(statement.field), "")
            )
        is_phase = re.search(r"(?i)phase$", statement.label) and statement.opens_line
        if (section == 7 and (is_phase or self._has(_TIMES))) or (self._has("closes|deadline") and self._has(_TIMES)):
            yield Doubt("It could change the schedule, and is not understood.", "phases")
        if self._has(METRIC_NAME) and self._has(_RANKING):
            yield Doubt("It could change what is ranked, and is not understood.", "metrics")
        if self._has(
            rf"(?:{_SENDING})(?: \w+){{0,3}} (?:predictions|code)|(?:results?|code) submission"
        ) and self._is_open("submission"):
            yield Doubt("It could say what participants send, and is not understood.", "submission")
        own_words = _RANKING if section == 3 else _SPLIT
        word = self._has(rf"{vocabulary.OPERATIONS}|{own_words}|not (?:given|shown)|`[^`]+`|\d+ ?%|\w+_\w+")
        if word and section in (2, 3, 4, OTHER):
            field = {2: "split", 3: "metrics", 4: "baseline"}.get(section, "")
            yield Doubt(
                f"It could change the data, split, metric or baseline, and '{word}' in it is not understood.", field
            )
        yield from self._about_open_decisions()

    def _about_open_decisions(self) -> Iterator[Doubt]:
        """A default fills only silence."""
        if re.match(_DESCRIBES, self.text, re.I) and not self._has(f"{_SENDING}|{_SENT}|{vocabulary.NEGATIONS}"):
            return
        for field, stated_by in _DECISIONS.get(self.section, {}).items():
            could_be_meant = field != "submission" or self._has(f"{_SENDING}|{_SENT}|{_PEOPLE}")
            if could_be_meant and self._is_open(stated_by):
                yield Doubt(
                    f"It is not understood, and the plan leaves `{field}` open. A default would be a guess.", field
                )

    def _is_open(self, fields: str) -> bool:
        return not any(re.fullmatch(fields, name) for name in self.reader.stated)
