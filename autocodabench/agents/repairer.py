"""The repairer that takes over when the rules have nothing.

It edits a copy of the code in memory, and sees nothing else.
"""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path

from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.agents.editing import as_content, page_of, relative, replaced
from autocodabench.agents.faults import ModelGaveUp
from autocodabench.codabench.bundle.editing import write_files
from autocodabench.core.errors import ToolRefused
from autocodabench.core.files import hash_values
from autocodabench.core.results import Deviation, Record
from autocodabench.core.text import shorten
from autocodabench.repair.guard.verdict import judge
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Diagnosis, Files, Repair
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.protocol import Mount, Program

MAX_TURNS = 30


class Change(Record):
    """One change, as the model describes it."""

    file: str
    original: str
    change: str
    reason: str


class ModelRepairer:
    """A Repairer that asks a model, in a conversation of its own for each failure."""

    learns = True

    def __init__(self, assistant: Assistant, probe: Probe, interface: Files | None = None) -> None:
        """`interface` is the public part of the bundle, when the code is a submission.

        Otherwise the code is a bundle's.
        """
        self._assistant, self._probe, self._interface = assistant, probe, interface

    def propose(self, files: Files, diagnosis: Diagnosis, image: str) -> Repair | None:
        tools = _RepairTools(
            files,
            {f"bundle/{name}": content for name, content in (self._interface or {}).items()},
            self._probe,
            image,
            diagnosis,
        )
        name = f"repairer-{hash_values(files, diagnosis.stage, len(diagnosis.earlier))[:10]}"
        offered: list[Callable[..., str]] = [
            tools.read_file,
            tools.write_file,
            tools.edit_file,
            tools.move_file,
            tools.try_python,
            tools.check_edits,
            tools.finish,
        ]
        conversation = Conversation(
            self._assistant, name, prompt("repairer", submission=self._interface is not None), offered
        )
        packages = self._probe.ask(image).as_text("the run's")
        conversation.say(
            prompt(
                "repair-brief",
                files=list(files)[:200],
                attempts=diagnosis.max_attempts,
                shown=_small(tools.files | tools.read_only),
                interface=list(tools.read_only)[:100],
                diagnosis=diagnosis,
                packages=packages[:6000],
            )
        )
        try:
            for _ in range(MAX_TURNS):
                if not conversation.turn() or tools.changes is not None:
                    break
        except ModelGaveUp as error:
            diagnosis.advice = f"The model gave no repair. {error}"
            return None
        return Repair(tools.files, tools.deviations(files))


def _small(files: Files) -> dict[str, str]:
    """As many of the first files as fit in a brief, which saves a turn."""
    texts = {
        name: page_of(content, 0)
        for name, content in files.items()
        if name.endswith((".py", ".md")) and len(content) < 6000
    }
    sizes = itertools.accumulate(map(len, texts.values()))
    return {name: text for (name, text), size in zip(texts.items(), sizes, strict=True) if size < 15_000}


class _RepairTools:
    """The model's tools, and the copy of the code that they edit."""

    def __init__(self, files: Files, read_only: Files, probe: Probe, image: str, diagnosis: Diagnosis) -> None:
        self._before, self._diagnosis = files, diagnosis
        self.files, self.read_only, self._probe, self._image = dict(files), read_only, probe, image
        self.changes: list[Change] | None = None

    def read_file(self, path: str, offset: int = 0) -> str:
        """Read one of the listed files."""
        return page_of(self._existing(path, self.read_only | self.files), offset)

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a code file."""
        name = relative(path)
        if (
            name in self.read_only
            or name == "."
            or any(f"{each}/".startswith(f"{name}/") != f"{name}/".startswith(f"{each}/") for each in self.files)
        ):
            raise ToolRefused(f"{path} is read-only, or clashes with a folder.")
        self.files[name] = as_content(name, content)
        return f"Wrote {name}."

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace the one occurrence of `old` in a file with `new`."""
        return self.write_file(path, replaced(self._existing(path, self.files), old, new))

    def move_file(self, path: str, new_path: str) -> str:
        """Rename a file, unchanged."""
        content = self._existing(path, self.files)
        self.write_file(new_path, "")
        del self.files[relative(path)]
        self.files[relative(new_path)] = content
        return "Moved."

    def try_python(self, code: str) -> str:
        """Run a few lines in the image, beside a copy of the code as you have edited it.

        The bundle and its data are not there; make up inputs if you need any.
        """
        with tempfile.TemporaryDirectory(dir=self._probe.scratch) as folder:
            write_files(Path(folder), {**self.files}, self._probe.scratch)
            command = [*PYTHON, "-c", code[:50_000].replace("\0", "")]
            outcome = self._probe.sandbox.run(
                Program(self._image, command, [Mount(Path(folder), "/code")], "/code", seconds=120)
            )
        return outcome.stdout + outcome.stderr

    def check_edits(self) -> str:
        """Ask the guard about your edits so far. This costs no attempt; a refusal after finish does."""
        verdict = judge(self._before, self.files, self._diagnosis)
        if verdict.violations:
            return "\n".join(map(str, verdict.violations[:30]))
        if verdict.unexplained:
            reasons = "\n".join(map(str, verdict.unexplained[:30]))
            return f"Allowed. The user will be told that the port is unverified, because:\n{reasons}"
        return "Allowed."

    def finish(self, changes: list[Change], why_not: str = "") -> str:
        """Hand in your edits, with one short entry for each change.

        With no edits, tell the user in `why_not` what stands in the way.
        """
        self.changes, self._diagnosis.advice = changes, why_not and f"The model says: {shorten(why_not, 500)}"
        return "Handed in."

    def deviations(self, before: Files) -> list[Deviation]:
        """The model's own notes, and a plain one for any changed file that they leave out."""
        edited = sorted(name for name in self.files if self.files[name] != before.get(name))
        notes = [
            each
            for each in self.changes or []
            if each.file in edited or (each.file in before and each.file not in self.files)
        ]
        notes += [
            Change(file=name, original="as it was", change="edited", reason="the model gave no reason")
            for name in edited
            if all(each.file != name for each in notes) and self.files[name] not in before.values()
        ]
        return [
            Deviation(
                original=shorten(each.original, 200),
                reason=f"by the model: {shorten(each.reason, 300)}",
                change=shorten(each.change, 300),
                files=[each.file],
            )
            for each in notes
        ]

    def _existing(self, path: str, files: Files) -> bytes:
        if relative(path) not in files:
            raise ToolRefused(f"{path} is not one of the files that you may use here.")
        return files[relative(path)]
