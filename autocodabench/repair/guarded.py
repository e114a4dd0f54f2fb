"""Asking each repairer in turn, with the guard between it and the run."""

from dataclasses import dataclass

from autocodabench.core.results import Deviation
from autocodabench.repair.guard.verdict import Verdict, Violation, judge
from autocodabench.repair.protocol import Diagnosis, Files, Repair, Repairer

MAX_SHOWN = 8


@dataclass
class Refusal:
    """A repair that the guard did not let through."""

    violations: list[Violation]

    def __str__(self) -> str:
        sentences = ["The guard refused the repair.", *map(str, self.violations[:MAX_SHOWN])]
        if len(self.violations) > MAX_SHOWN:
            sentences.append(f"And {len(self.violations) - MAX_SHOWN} more.")
        return " ".join(sentences)


class GuardedRepairers:
    """The repairers of one run. No repair reaches the code except through here."""

    def __init__(self, repairers: list[Repairer], *, only_verified: bool = False) -> None:
        """`only_verified` is for code that is zipped. Otherwise an unverified repair is made, with a caveat."""
        self._repairers = list(repairers)
        self._only_verified = only_verified

    def mend(
        self,
        files: Files,
        diagnosis: Diagnosis,
        image: str,
        scorers: tuple[str, ...] = (),
        data: tuple[str, ...] = (),
        by_rules_only: bool = False,
    ) -> Repair | Refusal | None:
        """The first repair that anyone offers. `scorers` and `data` are a bundle's folders of each kind."""
        diagnosis.scorers = scorers
        diagnosis.only_verified = self._only_verified
        for repairer in list(self._repairers):
            if repairer.learns and by_rules_only:
                continue
            repair = repairer.propose(dict(files), diagnosis, image)
            if repair is None or (repair.files == files and not repair.image and not repair.env):
                continue
            violations = _writes_to_data(repair, data) or self._review(repairer, files, repair, diagnosis)
            if not violations:
                return repair
            if not repairer.learns:  # it would only offer the same again
                self._repairers.remove(repairer)
            return Refusal(violations)
        return None

    def _review(self, repairer: Repairer, files: Files, repair: Repair, diagnosis: Diagnosis) -> list[Violation]:
        """The rules make nothing but typed operations, and give their own caveats. A model's edit must be read."""
        if not repairer.learns:
            return _caveats_in(repair) if self._only_verified else []
        verdict = judge(files, repair.files, diagnosis)
        _note_caveats(repair, verdict)
        return verdict.violations


def _writes_to_data(repair: Repair, data: tuple[str, ...]) -> list[Violation]:
    folders = tuple(f"{path}/" for path in data)
    return [Violation("data", name, "writes among the data") for name in repair.files if name.startswith(folders)]


def _caveats_in(repair: Repair) -> list[Violation]:
    return [
        Violation("unverified", each.files[0], f"changes {each.original} to {each.change}: {each.caveat}")
        for each in repair.deviations
        if each.caveat
    ]


def _note_caveats(repair: Repair, verdict: Verdict) -> None:
    """Once for each file, on the model's own note if it wrote one."""
    for file in dict.fromkeys(each.file for each in verdict.unexplained):
        first, *rest = (each for each in verdict.unexplained if each.file == file)
        note = next((each for each in repair.deviations if file in each.files), None)
        if note is None:
            note = Deviation(original="as it was", change="edited", reason="the model gave no reason", files=[file])
            repair.deviations.append(note)
        note.caveat = f"{first}, and {len(rest)} more" if rest else str(first)
