"""Running a program, unless an earlier run of it can stand for this one."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autocodabench.core.files import remove
from autocodabench.sandbox.outcome import Outcome
from autocodabench.sandbox.protocol import Program, Sandbox
from autocodabench.sandbox.reuse.seen import KnownDigest, key_of
from autocodabench.sandbox.reuse.store import KeptStep, Slot, StepStore

_SIGNALS_FROM = 128  # of exit statuses. A program that was killed may well end differently next time.
_KEPT_FIELDS = ("exit_code", "seconds", "stdout", "stderr", "locked_out", "stand_in")


@dataclass(frozen=True)
class Reuse:
    """The store as one proof uses it. Without a store, every step runs."""

    store: StepStore | None = None
    proof: str = ""

    def of(self, proof: str) -> "Reuse":
        return replace(self, proof=proof)

    def run(
        self,
        sandbox: Sandbox,
        program: Program,
        step: str,
        outputs: list[Path],
        *,
        conditions: object = None,
        known: KnownDigest | None = None,
        failure_too: bool = False,
    ) -> Outcome:
        """`outputs` are the mounted folders that are read afterwards. They end up as the program left them.

        `conditions` are what else the step depends on; without any, that is its time limit.
        """
        slot = self.slot(sandbox, program, conditions or program.seconds, known)
        if slot is None:
            self.note(step)
            return sandbox.run(program)

        kept = slot.read()
        if kept and _stands_for(kept.facts, program, failure_too=failure_too):
            for number, output in enumerate(outputs):
                _put_back(slot.folder(number), output)
            self.note(step, kept)
            return Outcome("exited", time_limit=program.seconds, limits=sandbox.limits, **kept.facts)

        outcome = sandbox.run(program)
        self.note(step)
        if outcome.ending == "exited" and outcome.exit_code < _SIGNALS_FROM:
            slot.keep({field: getattr(outcome, field) for field in _KEPT_FIELDS}, outputs)
        else:
            slot.empty()
        return outcome

    def slot(
        self, sandbox: Sandbox, program: Program, conditions: object, known: KnownDigest | None = None
    ) -> Slot | None:
        """None where no key could say what the program sees, as with the network."""
        if self.store is None or sandbox.limits.network:
            return None
        try:
            return self.store.slot(key_of(program, sandbox.limits, known), conditions)
        except OSError:
            return None

    def note(self, step: str, kept: KeptStep | None = None) -> None:
        """For the report: this step was reused, or ran now."""
        if self.store:
            self.store.note(self.proof, step, kept)


NO_REUSE = Reuse()


def _stands_for(facts: dict[str, Any], program: Program, *, failure_too: bool) -> bool:
    if facts.keys() != set(_KEPT_FIELDS):
        return False
    was_in_time: bool = facts["seconds"] < program.seconds
    return was_in_time and (failure_too or facts["exit_code"] == 0)


def _put_back(kept: Path, output: Path) -> None:
    for path in output.iterdir():
        remove(path)
    shutil.copytree(kept, output, dirs_exist_ok=True)
