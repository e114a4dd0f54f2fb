"""Which task of the site is which task of a bundle. The site keeps no indexes."""

from autocodabench.codabench.bundle.competition import Competition, Task, TaskIndex
from autocodabench.codabench.site.replies import SiteCompetition, SiteTask
from autocodabench.publishing.wanted import as_stored

Pairs = dict[TaskIndex, SiteTask]


def pair_tasks(competition: Competition, live: SiteCompetition) -> Pairs | None:
    """The site's task for each one that a phase uses. None if the phases or their tasks are laid out otherwise."""
    if len(competition.phases) != len(live.phases):
        return None
    pairs: Pairs = {}
    for phase, live_phase in zip(competition.phases, live.phases, strict=True):
        found = pair_in_phase(competition.tasks_of(phase), live_phase.tasks)
        if found is None:
            return None
        for index, task in found.items():
            if pairs.setdefault(index, task).id != task.id:
                return None
    is_one_to_one = len({task.id for task in pairs.values()}) == len(pairs)
    return pairs if is_one_to_one else None


def pair_in_phase(tasks: list[Task], live_tasks: list[SiteTask]) -> Pairs | None:
    """By name, and among equal names by age. One task may have been renamed; of two, nobody knows which is which."""
    if len(tasks) != len(live_tasks):
        return None
    left = sorted(live_tasks, key=lambda each: each.id)
    pairs: Pairs = {}
    for task in tasks:
        namesake = next((each for each in left if _has_name_of(each, task)), None)
        if namesake:
            pairs[task.index] = namesake
            left.remove(namesake)
    renamed = [task for task in tasks if task.index not in pairs]
    if len(renamed) > 1:
        return None
    return pairs | {task.index: live_task for task, live_task in zip(renamed, left, strict=True)}


def _has_name_of(live_task: SiteTask, task: Task) -> bool:
    """A task that the bundle takes from the site has its key, in quotes, for a name."""
    return as_stored(task.name) in (live_task.name, repr(live_task.value("key")))
