"""Labels in what a participant gets back from the scorer: its log, its output and its detailed results."""

import html
import math
import re
from collections.abc import Iterator
from pathlib import Path

from autocodabench.audit.cells import plain
from autocodabench.audit.forms import read_sheet
from autocodabench.audit.leaks.telling import MIN_BITS, bits_in
from autocodabench.audit.probes.changes import CHANGES
from autocodabench.audit.probes.predictions import Predictions
from autocodabench.audit.probes.trial import Probes
from autocodabench.audit.sheet import plain_id
from autocodabench.codabench.links import detailed_page
from autocodabench.core.results import Finding

MAX_READ = 1024**2  # of each file
MAX_FILES = 20
MAX_STRIDE = 16  # words from one label to the next
RUN = 60  # labels in a row that are looked for
MIN_NAMED = 5
_WORD = re.compile(r"[^\s,;:=\[\](){}'\"<>|]+")


def disclosure_faults(probes: Probes) -> Iterator[Finding]:
    """Judged on a guess, so that labels which come back are not the submission's own."""
    name = next((each for each in ("constant", "shuffled") if probes.score(each) is not None), None)
    for where, fix, text in _returned(probes, name) if name else []:
        for found in probes.predictions:
            guess = CHANGES[str(name)].make(found)
            if found.truth and guess and _reveals(text, found, [plain(row[found.sheet.values[-1]]) for row in guess]):
                message = (
                    f"With {probes.words(str(name))} ({probes.shown(probes.score(str(name)) or 0)}), {where} gives the"
                    f" test labels away. Handed in, they score {probes.score('truth') or 0:.6g}."
                )
                yield probes.fault("labels-in-output", [str(name)], message, fix)
                return


def _returned(probes: Probes, name: str) -> Iterator[tuple[str, str, str]]:
    """What it is, how to hide it, and its text."""
    competition = probes.subject.worker.competition
    phases = competition.phases_of(probes.subject.task)
    output = probes.logs / name / "scoring_output"
    page = detailed_page(output) if competition.detailed_results else None
    if page:
        yield "the detailed results page", "Show only totals there. No setting hides that page.", _text_of(page)
    if not all(phase.hides_logs for phase in phases):
        yield "the scorer's log", "Print no labels, or set hide_output: true.", probes.outcomes[name].steps[-1].printed
    files = sorted(path for path in output.rglob("*") if path.is_file())
    for path in [] if all(phase.hides_scores for phase in phases) else files[:MAX_FILES]:
        yield f"the scorer's file {path.name}", "Write no labels, or set hide_score_output: true.", _text_of(path)


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_READ)
    if path.suffix in (".npy", ".npz") and (sheet := read_sheet(path.name, content)):
        return "\n".join(map(str, sheet.rows))
    text = content.decode(errors="replace")
    if path.suffix != ".html":
        return text
    lines = re.sub(r"(?i)</tr>|<br ?/?>|</p>|</li>", "\n", text.replace("\n", " ") if "</tr>" in text else text)
    return html.unescape(re.sub(r"<[^<>]*>", " ", lines))


def _reveals(text: str, found: Predictions, guess: list[str]) -> bool:
    truth = [plain(row[found.sheet.values[-1]]) for row in found.truth or []]
    places = found.matched or range(len(truth))
    placed = sorted((at, label) for at, label in zip(places, truth, strict=True) if at is not None)
    in_its_file = [label for _, label in placed]
    words = [plain(word.rstrip(".")) for word in _WORD.findall(text[:MAX_READ])]
    if any(_has_run(words, labels[:RUN]) for labels in (truth, in_its_file)):
        return True
    return _names_mistakes(text, found, truth, guess)


def _has_run(words: list[str], labels: list[str]) -> bool:
    if bits_in(labels) < MIN_BITS:
        return False
    wanted = "\0" + "\0".join(labels) + "\0"
    starts = ((start, stride) for stride in range(1, MAX_STRIDE + 1) for start in range(stride))
    return any(wanted in "\0" + "\0".join(words[start::stride]) + "\0" for start, stride in starts)


def _names_mistakes(text: str, found: Predictions, truth: list[str], guess: list[str]) -> bool:
    """Whether rows are named, by id or number, along with their label or because they are wrong."""
    ids = [id[-1] for id in found.sheet.ids] if found.sheet.ids else list(map(str, range(len(truth))))
    numbers = {id: number for number, id in enumerate(ids)}
    are_plain_numbers = ids[0].isdigit()
    named: dict[int, list[str]] = {}
    for line in text[:MAX_READ].splitlines():
        following: list[str] = []
        has_id = False
        for place, word in enumerate(plain_id(each.rstrip(".")) for each in _WORD.findall(line)):
            # A number may as well be a label, so only a line's first is taken for an id.
            if word in numbers and not (are_plain_numbers and (has_id or place > 5)):
                following = named[numbers[word]] = []
                has_id = True
            elif len(following) < MAX_STRIDE:
                following.append(word)
    wrong = {number for number, label in enumerate(truth) if label != guess[number]}
    told = [number for number in named.keys() & wrong if truth[number] in named[number]]
    if len(told) >= max(0.9 * len(named.keys() & wrong), 3 * MIN_NAMED if are_plain_numbers else MIN_NAMED):
        return True
    return bool(wrong) and named.keys() <= wrong and -len(named) * math.log2(len(wrong) / len(truth)) >= MIN_BITS / 2
