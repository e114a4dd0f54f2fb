"""What participants will see of a bundle and from which day, and where that is more or less than was meant."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from autocodabench.audit.design import phase_names
from autocodabench.codabench.bundle.competition import Competition, Phase, Task
from autocodabench.codabench.bundle.tree import BadArchive, Tree
from autocodabench.codabench.links import relative_links
from autocodabench.core.decoding import MAX_TEXT_BYTES
from autocodabench.core.findings import finding
from autocodabench.core.results import Exposure, Finding
from autocodabench.core.text import listing

MAX_LISTED = 100  # names of one part
MAX_ALIKE = 12
DOWNLOAD = "participants can download it"
READ = "submitted code can read it"
CARRY_OUT = "submitted code can read it, and carry it out in its log or output"
HIDDEN = "hidden"
_NOT_DATA = (".md", ".py", ".ipynb", ".pdf", ".html", ".yaml", ".yml", ".sh", ".r")


class Route(NamedTuple):
    """One way in which a part reaches participants, or does not. `phase` is the first in which it does."""

    path: str
    role: str
    access: str
    phase: Phase | None


def routes(competition: Competition) -> list[Route]:
    """The widest for each path. The site lists every download from the first day, whatever phase it belongs to."""
    first = next(iter(competition.phases), None)
    found = [Route(page, "page", DOWNLOAD, first) for page in competition.pages]
    for phase in competition.phases:
        parts = {"public_data": phase.public_data, "starting_kit": phase.starting_kit}
        found += [Route(path, role, DOWNLOAD, first) for role, path in parts.items() if path is not None]
    found += [Route(solution.path, "solution", DOWNLOAD, first) for solution in competition.solutions]
    for task in competition.tasks:
        found += [_route_of(competition, task, role) for role in task.parts]
    widest: dict[str, Route] = {}
    for route in sorted(found, key=lambda each: (DOWNLOAD, CARRY_OUT, READ, HIDDEN).index(each.access)):
        widest.setdefault(route.path, route)
    return list(widest.values())


def _route_of(competition: Competition, task: Task, role: str) -> Route:
    path, phases = task.parts[role], competition.phases_of(task)
    is_shared = competition.shares_input_data if role == "input_data" else competition.shares_programs
    if is_shared and role != "reference_data" and phases:
        return Route(path, role, DOWNLOAD, competition.phases[0])
    # Up to Codabench 1.25, a submission with a command of its own gets the input data even without ingestion.
    if role not in ("input_data", "ingestion_program") or not phases:
        return Route(path, role, HIDDEN, None)
    unsealed = [phase for phase in phases if not phase.hides_logs]
    return Route(path, role, CARRY_OUT if unsealed else READ, (unsealed or phases)[0])


def exposure_table(tree: Tree, competition: Competition) -> list[Exposure]:
    rows = []
    for path, role, access, phase in routes(competition):
        files = "" if role == "page" else listing(_folded(part_of(tree, path)), MAX_LISTED)
        since = f"{phase.start:%Y-%m-%d}" if phase and phase.start else None
        access = "anyone can read it" if role == "page" else access
        rows.append(Exposure(path=path or ".", role=role, files=files, access=access, since=since))
    return rows


def _folded(part: Tree) -> list[str]:
    """Each file, but a count for a folder's many files of one type."""
    shelves: dict[str, list[str]] = defaultdict(list)
    for name in part.files:
        shelves[posixpath.join(posixpath.dirname(name), "*" + posixpath.splitext(name)[1])].append(name)
    shown = []
    for pattern, names in shelves.items():
        shown += names if len(names) <= MAX_ALIKE else [f"{pattern} ({len(names):,} files)"]
    return shown


def part_of(tree: Tree, path: str) -> Tree:
    """A file that is no zip stands for itself."""
    with suppress(BadArchive):
        return tree.part(path)
    return tree.only([path])


def check_exposure(tree: Tree, competition: Competition) -> Iterator[Finding]:
    yield from _shown_early(tree, competition)
    yield from _carried_out(tree, competition)
    yield from _unreachable(tree, competition)
    yield from _broken_links(tree, competition)
    if competition.tasks and not competition.detailed_results:
        message = "If the scorer refuses a submission, its participant may see only 'Child task failed': logs get lost."
        fix = "Set enable_detailed_results, and have the scorer write the reason to detailed_results.html too."
        yield finding("refusal-unseen", message, fix)


def _downloads(phases: list[Phase]) -> list[str]:
    return [path for phase in phases for path in (phase.public_data, phase.starting_kit) if path]


def _not_among(tree: Tree, path: str, others: list[str]) -> list[str]:
    """The data files of a part whose contents are in none of the other parts."""
    if path in others:
        return []
    part = part_of(tree, path)
    names = [name for name in part.files if not name.lower().endswith(_NOT_DATA)]
    sizes = {part.files[name].size for name in names}
    known: dict[int, set[str]] = {}
    for other in (part_of(tree, each) for each in set(others)):
        for name, entry in other.files.items():
            if entry.size in sizes:  # sizes come first, as they cost no reading
                known.setdefault(entry.size, set()).add(other.hash_of(name))
    return [name for name in names if not (same := known.get(part.files[name].size)) or part.hash_of(name) not in same]


def _shown_early(tree: Tree, competition: Competition) -> Iterator[Finding]:
    first = competition.phases[:1]
    known = _downloads(first)
    known += _input_data(competition, first) if competition.shares_input_data else []
    for phase in competition.phases[1:]:
        shared = _input_data(competition, [phase]) if competition.shares_input_data else []
        for path in [*_downloads([phase]), *shared]:
            if new := _not_among(tree, path, known):
                message = (
                    f"'{path}' belongs to the later phase '{phase.name}', but the site lists it for participants from"
                    f" the first day, with {listing(new, 3)}."
                )
                fix = "Upload without it, and add it in the site's editor when that phase opens."
                yield finding("test-inputs-exposed", message, fix, line=phase.line)
            known.append(path)


def _input_data(competition: Competition, phases: list[Phase], *, with_ingestion: bool | None = None) -> list[str]:
    tasks = [task for phase in phases for task in competition.tasks_of(phase)]
    chosen = [task for task in tasks if with_ingestion in (None, "ingestion_program" in task.parts)]
    return [task.parts["input_data"] for task in chosen if task.parts.get("input_data")]


def _withheld(tree: Tree, competition: Competition, phase: Phase, *, with_ingestion: bool) -> list[str]:
    """The phase's input files that cannot be downloaded."""
    if competition.shares_input_data:
        return []
    paths = _input_data(competition, [phase], with_ingestion=with_ingestion)
    downloads = _downloads(competition.phases)
    return [f"{path}/{name}" for path in dict.fromkeys(paths) for name in _not_among(tree, path, downloads)]


def _carried_out(tree: Tree, competition: Competition) -> Iterator[Finding]:
    unsealed = [phase for phase in competition.phases if not phase.hides_logs]
    phases = [phase for phase in unsealed if _withheld(tree, competition, phase, with_ingestion=True)]
    if phases:
        way = "print them into its log" if all(each.hides_predictions for each in phases) else "save or print them"
        message = (
            f"In {phase_names(phases)}, a model gets the hidden test inputs and can {way}, for its author to"
            " download. Phase dates do not stop this."
        )
        fix = "Set hide_output: true there. Participants then see no logs. hide_prediction_output leaves them the logs."
        yield finding("test-inputs-exposed", message, fix, line=phases[0].line)


def _unreachable(tree: Tree, competition: Competition) -> Iterator[Finding]:
    reported: set[str] = set()
    for phase in competition.phases:
        names = [name for name in _withheld(tree, competition, phase, with_ingestion=False) if name not in reported]
        reported.update(names)
        if names:
            message = (
                f"Phase '{phase.name}' has no ingestion program, so participants submit results. But they cannot"
                f" download its input data ({listing(names, 3)}), and today's worker runs no code on it."
            )
            fix = "Name it as the phase's public_data, or set make_input_data_available: true."
            yield finding("test-inputs-unreachable", message, fix, line=phase.line)


def _broken_links(tree: Tree, competition: Competition) -> Iterator[Finding]:
    for page in dict.fromkeys(competition.pages):
        if links := relative_links(tree.read(page, 16 * MAX_TEXT_BYTES)):
            targets = listing(dict.fromkeys(target for target, _ in links), 5)
            message = f"The page points to {targets}. The site stores only its text, so such images and links break."
            fix = "Use full https:// addresses, or embed each image as a data: address."
            yield finding("relative-link", message, fix, page, links[0][1])
