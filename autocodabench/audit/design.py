"""Choices that upload and run, but that an organiser may regret."""

import itertools
import re
from collections.abc import Iterator
from datetime import timedelta

from autocodabench.codabench.bundle.competition import DEFAULT_IMAGE, DEFAULT_TIME_LIMIT, Competition, Phase
from autocodabench.codabench.bundle.tree import BadArchive, Tree
from autocodabench.codabench.directions import higher_is_better
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.sandbox.image_names import IMAGE_NAME, OUR_IMAGE

# Names without a namespace are Docker's official images. These are the ones a competition might use.
OFFICIAL_IMAGES = {
    *("python", "pypy", "ubuntu", "debian", "alpine", "fedora", "centos", "rockylinux", "busybox", "bash"),
    *("r-base", "julia", "node", "gcc", "golang", "rust", "ruby", "perl", "openjdk", "eclipse-temurin"),
}
HARMLESS_GAP = timedelta(hours=1)
_FLOATING_TAGS = ("latest", "main", "master", "nightly", "stable", "dev")


def check_design(tree: Tree, competition: Competition) -> Iterator[Finding]:
    yield from _check_image(competition)
    yield from _check_columns(competition)
    yield from _check_phases(tree, competition)
    yield from _check_caps(competition.phases)
    yield from _check_time_limits(competition)
    yield from _check_gaps(competition.phases)
    yield from _check_several_tasks(competition)
    if not competition.names_solution:
        fix = "Declare one under solutions. `check --solution PATH` runs one that is not declared."
        yield finding("no-baseline", "No solution is declared, so the bundle has no baseline of its own.", fix)
    if not any(phase.names_kit for phase in competition.phases):
        yield finding("no-starting-kit", "No phase has a starting_kit.", "Give participants an example to start from.")


def _check_image(competition: Competition) -> Iterator[Finding]:
    image = competition.image
    line = competition.image_line
    parts = IMAGE_NAME.fullmatch(image[:300])
    if line is None:
        message = f"No image is named, so programs run in {DEFAULT_IMAGE}: Python 3.7 and scikit-learn 0.21."
        yield finding("image-default", message, "Name one, such as codalab/codalab-legacy:py312.")
    elif not parts:
        if image:
            fix = "Write it like name/image:tag, in lower case."
            yield finding("image-name", f"'{image}' is not a valid image name.", fix, line=line)
    elif _is_local(image, parts):
        message = f"The platform pulls the image before every step, and '{image}' is in no public registry."
        source = "" if image == OUR_IMAGE else f" --from {image}"
        fix = f"Run `autocodabench image push YOU/NAME:1{source}`. Then `publish`, or rerun with --image YOU/NAME:1."
        yield finding("image-local", message, fix, line=line)
    elif _can_change(parts):
        message = f"'{image}' can change during the competition."
        yield finding("image-floating", message, "Name a fixed tag or a digest.", line=line)


def _is_local(image: str, parts: re.Match[str]) -> bool:
    if re.match(r"(localhost|127\.0\.0\.1)[:/]", image):
        return True
    return "/" not in image and parts["name"] not in OFFICIAL_IMAGES


def _can_change(parts: re.Match[str]) -> bool:
    tag = parts["tag"] or "latest"
    return not parts["digest"] and tag.startswith(_FLOATING_TAGS)


def _check_columns(competition: Competition) -> Iterator[Finding]:
    exposed = [phase.name for phase in competition.phases if not phase.hides_scores]
    for column in competition.columns:
        readings = {higher_is_better(column.key), higher_is_better(column.title)} - {None}
        if column.computation == "avg_rank":  # whatever it is called, rank 1 is the best
            readings = {False}
        ascending = column.sorting == "asc"
        if readings == {ascending}:  # the key and the title agree, and the order puts the worst first
            better = "higher" if ascending else "lower"
            right = "desc" if ascending else "asc"
            message = f"Column '{column.key}' is sorted {column.sorting}, but {better} is better for this metric."
            yield finding("sort-order", message, f"Sort it {right}.", line=column.line)
        if column.hidden and exposed:
            message = (
                f"Column '{column.key}' is hidden, but participants can download their scores file in:"
                f" {listing(exposed)}."
            )
            yield finding("hidden-column", message, "Set hide_score_output: true on those phases.", line=column.line)


def _check_phases(tree: Tree, competition: Competition) -> Iterator[Finding]:
    phases = competition.phases
    if len(phases) == 1:
        message = "With one phase, the final ranking is the leaderboard that participants tuned against."
        yield finding("single-phase", message, "Add a final phase with its own test set.", line=phases[0].line)
    elif shared := _shares_final_test_set(tree, competition):
        message = (
            f"Phases '{shared.name}' and '{phases[-1].name}' are scored on the same test set, so feedback can be"
            " overfitted."
        )
        yield finding("same-test-set", message, "Give the last phase its own reference data.", line=phases[-1].line)


def _check_caps(phases: list[Phase]) -> Iterator[Finding]:
    fix = "Set max_submissions_per_day and max_submissions."
    if silent := [phase for phase in phases if not phase.states_caps]:
        message = f"No caps are set in {phase_names(silent)}, so each participant gets 5 a day and 100 in all."
        yield finding("no-caps", message, fix, line=silent[0].line)
    if unlimited := [phase for phase in phases if not phase.max_submissions and not phase.max_per_day]:
        message = f"Submissions are not limited in {phase_names(unlimited)}."
        yield finding("no-caps", message, fix, line=unlimited[0].line)


def _check_time_limits(competition: Competition) -> Iterator[Finding]:
    phases = competition.phases
    raised = [phase for phase in phases if phase.time_limit > DEFAULT_TIME_LIMIT]
    for phase in [] if competition.has_queue else raised:
        message = (
            f"Phase '{phase.name}' allows {phase.time_limit} s, but the default queue caps that at 600 s unless"
            " configured otherwise."
        )
        yield finding("time-limit", message, "Use your own queue, or lower execution_time_limit.", line=phase.line)
    if raised and (left := [phase for phase in phases if not phase.states_time_limit]):
        message = (
            f"No execution_time_limit is set in {phase_names(left)}, which so gets the default of 600 s, while"
            f" '{raised[0].name}' allows {raised[0].time_limit} s. What runs there may time out here."
        )
        yield finding("time-limit-default", message, "Set execution_time_limit in every phase.", line=left[0].line)
    if any(phase.time_limit != DEFAULT_TIME_LIMIT for phase in phases):
        message = "The platform has been seen to let a program overrun its time limit. Here the limit is enforced."
        yield finding("time-limit-soft", message, "If time counts, measure it in the ingestion program.")


def _check_gaps(phases: list[Phase]) -> Iterator[Finding]:
    for earlier, later in itertools.pairwise(phases):
        if not earlier.end or not later.start or later.start - earlier.end <= HARMLESS_GAP:
            continue
        hours = (later.start - earlier.end) / timedelta(hours=1)
        length = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
        message = (
            f"No phase is open for {length}: '{earlier.name}' ends at {earlier.end} UTC, and '{later.name}' starts"
            f" at {later.start}."
        )
        fix = (
            f"To close the gap, set the end to '{later.start - timedelta(seconds=1)}'. A date alone means midnight at"
            " the start of that day, and the old format always ends a phase a day before the next."
        )
        yield finding("phase-gap", message, fix, line=earlier.line)


def _check_several_tasks(competition: Competition) -> Iterator[Finding]:
    phases = [phase for phase in competition.phases if len(set(phase.tasks)) > 1]
    if not phases:
        return
    message = (
        f"There are several tasks in {phase_names(phases)}. The site neither averages nor adds their scores: an entry"
        " is ranked by its best single task."
    )
    fix = "To rank by all of them, make them one task, whose scorer writes a column for each and their mean."
    yield finding("several-tasks", message, fix, line=phases[0].line)
    if competition.submission_rule == "Force_Last":
        message = f"Under Force_Last, the leaderboard of {phase_names(phases)} shows only the task that finished last."
        yield finding("force-last-tasks", message, "Use the submission_rule Force_Best or Add.", line=phases[0].line)


def phase_names(phases: list[Phase]) -> str:
    names = listing(f"'{phase.name}'" for phase in phases)
    return f"the phase {names}" if len(phases) == 1 else f"the phases {names}"


def _shares_final_test_set(tree: Tree, competition: Competition) -> Phase | None:
    """The first earlier phase that is scored on the last phase's test set."""
    for phase in competition.phases[:-1]:
        if _share_test_set(tree, competition, phase, competition.phases[-1]):
            return phase
    return None


def _share_test_set(tree: Tree, competition: Competition, one: Phase, other: Phase) -> bool:
    if set(one.tasks) & set(other.tasks):
        return True
    pairs = itertools.product(_references(competition, one), _references(competition, other))
    try:
        return any(_same_content(tree.part(first), tree.part(second)) for first, second in pairs)
    except BadArchive:
        return False  # reported with the programs


def _references(competition: Competition, phase: Phase) -> set[str]:
    tasks = competition.tasks_of(phase)
    return {task.parts["reference_data"] for task in tasks if "reference_data" in task.parts}


def _same_content(one: Tree, other: Tree) -> bool:
    """Whatever the files' names. Sizes come first, as they cost no reading."""
    sizes = _sizes(one)
    if not any(sizes) or sizes != _sizes(other):
        return False
    return one is other or sorted(one.hashes.values()) == sorted(other.hashes.values())


def _sizes(tree: Tree) -> list[int]:
    return sorted(entry.size for entry in tree.files.values())
