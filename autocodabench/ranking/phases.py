"""Which phase is ranked, on which tasks, and which entries belong to it."""

from dataclasses import dataclass

from autocodabench.codabench.bundle.competition import Competition, Phase, Task
from autocodabench.codabench.pulled import PulledPhase
from autocodabench.core.errors import InputError
from autocodabench.core.results import Scores
from autocodabench.core.text import did_you_mean, listing
from autocodabench.proof.baseline import pick_task
from autocodabench.ranking.entries import Entry, Listing


@dataclass(eq=False)
class Contest:
    """One phase with the tasks and the entries that are ranked in it, and what the site showed of it."""

    phase: Phase
    tasks: list[Task]
    entries: list[Entry]
    site: PulledPhase | None = None

    @property
    def takes_code(self) -> bool:
        return all("ingestion_program" in task.parts for task in self.tasks)

    @property
    def is_whole(self) -> bool:
        """Whether no task of the phase is left out."""
        return {task.index for task in self.tasks} == set(self.phase.tasks)

    def site_rank(self, entry: Entry) -> int | None:
        if self.site and entry.site and entry.site.id in self.site.leaderboard:
            return self.site.leaderboard.index(entry.site.id) + 1
        return None

    def site_scores(self, entry: Entry, task: str) -> Scores:
        if not self.site or not entry.site:
            return {}
        ours = list(map(str, self.phase.tasks))
        # The site's own export numbers the tasks anew, but keeps their order in a phase.
        theirs = task if set(ours) == set(self.site.tasks) else self.site.tasks[ours.index(task)]
        return entry.site.scores.get(theirs, {})


def choose_contests(competition: Competition, listed: Listing, phase: str, task: str) -> tuple[Contest, Contest | None]:
    """The one to rank, and the one before it if the two can be compared."""
    contests = _contests_of(competition, listed)
    only = pick_task(competition, task) if task else None
    if phase:
        chosen = _named(contests, phase)
    else:
        fitting = [each for each in contests if only is None or only in each.tasks] or contests
        chosen = next((each for each in reversed(fitting) if each.entries), fitting[-1])
    if only and only not in chosen.tasks:
        others = listing(each.index for each in chosen.tasks)
        raise InputError(f"Task {task} is not in the phase '{chosen.phase.name}'. Its tasks are: {others}.")
    if not chosen.tasks:
        raise InputError(f"The phase '{chosen.phase.name}' has no task. Name another with --phase.")
    if not chosen.entries:
        others = listing(each.phase.name for each in contests if each.entries)
        raise InputError(f"Nothing was submitted to the phase '{chosen.phase.name}'. These have entries: {others}.")
    if only:
        return Contest(chosen.phase, [only], chosen.entries, chosen.site), None
    position = contests.index(chosen)
    before = contests[position - 1] if position else None
    return chosen, before if before and _can_compare(before, chosen) else None


def _contests_of(competition: Competition, listed: Listing) -> list[Contest]:
    if listed.pulled is None:
        return [Contest(phase, competition.tasks_of(phase), listed.entries) for phase in competition.phases]
    ours = [len(phase.tasks) for phase in competition.phases]
    theirs = [len(phase.tasks) for phase in listed.pulled.phases]
    if ours != theirs:
        raise InputError(
            f"The count of tasks per phase is [{listing(ours)}] in the bundle, and [{listing(theirs)}] on the site."
            " Give that competition's bundle, or copy the submissions into a folder of their own."
        )
    contests = []
    for phase, site in zip(competition.phases, listed.pulled.phases, strict=True):
        entries = [entry for entry in listed.entries if entry.site and entry.site.phase == site.id]
        contests.append(Contest(phase, competition.tasks_of(phase), entries, site))
    return contests


def _named(contests: list[Contest], phase: str) -> Contest:
    by_index = {str(index): each for index, each in enumerate(contests)}
    by_name = {each.phase.name.strip().casefold(): each for each in contests}
    if found := (by_index | by_name).get(phase.strip().casefold()):
        return found
    known = listing(f"{each.phase.name} ({index})" for index, each in by_index.items())
    fix = did_you_mean(phase, [each.phase.name for each in contests], f"Its phases are: {known}.")
    raise InputError(f"The bundle has no phase '{phase}'. {fix}")


def _can_compare(before: Contest, chosen: Contest) -> bool:
    """The site's earlier leaderboard is there to read. Without it, only code can be run on another test set."""
    if before.site:
        return bool(before.site.leaderboard)
    is_here = bool(before.tasks) and not any(task.on_platform or task.path_faults for task in before.tasks)
    return is_here and before.takes_code and chosen.takes_code and before.tasks != chosen.tasks
