"""The arguments of rank."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar

from autocodabench import __version__
from autocodabench.codabench.pulled import SUBMISSIONS
from autocodabench.core.errors import InputError
from autocodabench.core.rank_results import RankResult
from autocodabench.core.results import Result
from autocodabench.core.runs.places import SCORED_ENTRIES
from autocodabench.procedures.concurrency import check_concurrency
from autocodabench.procedures.inputs import bundle_digest, path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.scoring_request import ScoringRequest
from autocodabench.ranking.entries import Listing, list_entries

TABLE = "ranking.csv"
PLOT = "ranking.svg"
AT_ONCE = 2


class RankRequest(ScoringRequest):
    """The arguments of rank."""

    command = "rank"
    result_type = RankResult
    paths = ("submissions", "bundle")
    strangers_code = paths
    other_work = ("bundle", "phase", "task")
    places: ClassVar[tuple[str, ...]] = (TABLE, PLOT, SCORED_ENTRIES)
    progress_log = "autocodabench.rank"  # one line for each entry

    bundle: Annotated[str, Argument("The bundle's folder or zip. It is not changed.")]
    submissions: Annotated[str, Argument("A folder with a folder or zip for each entry, or one that pull wrote.")]
    phase: Annotated[str, Option("The phase's name or index.  [default: the last with entries]", "NAME")] = ""
    task: Annotated[str, Option("Rank by the task with this index alone.", "N")] = ""
    concurrency: Annotated[int, Option(f"How many entries run at once.  [default: {AT_ONCE}, or 1 on a GPU]", "N")] = 0
    force: Annotated[bool, Option("Score every entry again, changed or not.", changes_result=False)] = False

    @property
    def name(self) -> str:
        """Not the folder's name alone, as a pulled folder may itself lie in runs/."""
        folder = path_of(self.submissions).resolve()
        named = folder.parent if folder.name == SUBMISSIONS and folder.parent.name else folder
        return f"{named.name}-ranking"

    @property
    def at_once(self) -> int:
        return self.concurrency or (1 if self.gpu else AT_ONCE)

    @cached_property
    def listed(self) -> Listing:
        return list_entries(path_of(self.submissions), own=[path_of(self.bundle), self.folder])

    @property
    def conditions(self) -> object:
        """What could change an entry's score, beside the entry, the bundle and the image."""
        return __version__, self.network, self.gpu, self._limits(), self._rules(), self._inputs_around_the_run()

    def check(self) -> None:
        if not self.submissions.strip():
            raise InputError("rank needs a folder of submissions. Give its path.")
        super().check()
        check_concurrency(self.concurrency)

    def still_holds(self, result: Result) -> bool:
        """An entry without logs never ran to its end, and may do so now."""
        assert isinstance(result, RankResult)
        readable = {entry.name for entry in self.listed.entries if entry.contents.digest}
        all_ran = all(entry.logs_dir for entry in result.ranking if entry.name in readable)
        return all_ran and all(Path(path).is_file() for path in (result.table_path, result.plot_path) if path)

    def _contents(self) -> object:
        return bundle_digest(path_of(self.bundle)), self.listed.digest
