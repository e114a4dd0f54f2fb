"""The tools for writing a bundle, defined once: for our own author, and for an outside agent over MCP."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from autocodabench.agents.editing import PAGE, as_content, inside, page_of, relative, replaced
from autocodabench.agents.example import example_files
from autocodabench.agents.fidelity import review_bundle
from autocodabench.agents.preparing import Preparation, needs_files, prepared_hashes
from autocodabench.agents.stated import Stated
from autocodabench.agents.unchecked import unchecked
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.releases import Release
from autocodabench.compiler.assets import Assets, draw_logo
from autocodabench.compiler.cautions import about_the_spec
from autocodabench.compiler.stopping import stop
from autocodabench.core.budgets import MAX_ATTEMPTS, AttemptKind
from autocodabench.core.errors import InputError, ToolRefused
from autocodabench.core.files import write_atomically
from autocodabench.core.findings import finding
from autocodabench.core.results import Deviation, Finding, first_error
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.runs.records import LOCKED_PLAN, STORED_SPEC
from autocodabench.core.text import listing
from autocodabench.proof.locked_plan import LockedPlan
from autocodabench.proof.snapshot import Snapshot
from autocodabench.proof.solution_per_task import give_each_task_its_solution
from autocodabench.proof.trial import Trial
from autocodabench.proof.workbench import Workbench
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.protocol import Repairer
from autocodabench.sandbox.protocol import Image, Sandbox

TOOL_PREFIX = "autocodabench_"
Method = TypeVar("Method", bound=Callable[..., str])


def _with_budgets(tool: Method) -> Method:
    """A model reads a tool's docstring, so the numbers in it come from the one table of budgets."""
    tool.__doc__ = (tool.__doc__ or "").format_map(MAX_ATTEMPTS)  # type: ignore[arg-type]
    return tool


def _as_lines(findings: list[Finding]) -> str:
    shown = [each for each in findings if each.severity != "info" and each.id != "image-local"]
    return "\n".join(f"{each.severity} {each.place}: {each.message} {each.fix}" for each in shown)


def _given_files(assets: Assets, title: str) -> dict[str, bytes | None]:
    """The logo and the organiser's own pages, which the author starts with."""
    logo_name, logo = assets.logo or ("logo.png", draw_logo(title))
    pages = {f"pages/{file}": text.encode() for file, text in assets.pages.values()}
    return {logo_name: logo, **pages}


class AuthorTools:
    """What an author can do to a bundle. Each method with the prefix is a tool, described by its docstring."""

    def __init__(
        self,
        folder: RunFolder,
        sandbox: Sandbox,
        image: Image,
        locked: LockedPlan,
        data: Path | None,
        assets: Assets,
        repairers: list[Repairer],
        release: Release,
        own_sizes: dict[str, range] | None = None,
    ) -> None:
        reading = locked.reading
        draft = reading.draft
        self.stated = stated = Stated(reading, own_sizes)
        if needs_files(stated, data) and not data:
            fix = "Give the folder that holds it with --data DIR. No data is ever invented."
            stop(reading.origin, "data.source", f"The plan's data is not here. {fix}")
        prepared = prepared_hashes(folder)
        self._folder = folder
        self._data = data
        self._copy = WorkingCopy(folder, draft.slug, image, locked, partial(review_bundle, stated, prepared))
        self._preparation = Preparation(self._copy, sandbox, stated, data, prepared)
        self._copy.edit(_given_files(assets, draft.title or "Competition"))
        self.bench = Workbench(self._copy, sandbox, repairers, release)
        self.plan_text = locked.text
        self.example = example_files(reading, image.name, folder.scratch)
        # The example brings the reader's dates and time limit, so those of its defaults still hold.
        self.defaults = [each for each in reading.defaults if re.match(r"[^:]+ phase:|Time|A model ", each)]
        # The bundle is held to this one, but its author may choose the protocol.
        condition = "" if stated.has("submission") else "If the bundle takes code: "
        self.defaults += [condition + each for each in reading.defaults if each.startswith("Logs ")]
        rules = [each for each in reading.warnings if each.id == "plan-not-enforced"]
        self.findings = [*about_the_spec(draft, reading.origin), *rules, *unchecked(stated)]

    def offered(self) -> list[Callable[..., str]]:
        return [getattr(self, name) for name in vars(AuthorTools) if name.startswith(TOOL_PREFIX)]

    def autocodabench_current_run(self) -> str:
        """The run's folder, locked plan, image, files and attempts."""
        data = self._data_files()
        state = {
            "run": str(self._folder.path),
            "plan": LOCKED_PLAN if self.stated.reading.is_plan else STORED_SPEC,
            "bundle_dir": str(self._copy.path),
            "docker_image": self._copy.image.name,
            "bundle": listing(Tree.of(self._copy.path, skip_links=True).files, 80),
            "example": listing(self.example, 80),
            "data": f"{len(data)} files: {listing(data, 30)}",
            "attempts_left": {kind: loop.left for kind, loop in self.bench.loops.items()},
        }
        return json.dumps(state, indent=1)

    def autocodabench_read_file(self, path: str, offset: int = 0) -> str:
        """Read `specs/implementation_plan.md`, or a path under `bundle/`, `example/` or `data/` (the organiser's)."""
        root, _, rest = relative(path).partition("/")
        if root == "example" and rest in self.example:
            return page_of(self.example[rest], offset)
        file = self._readable(root, rest)
        if not file or not file.is_file():
            raise ToolRefused(
                f"There is no file {path}. Paths begin with bundle/, example/, data/ or specs/;"
                " autocodabench_current_run lists them."
            )
        characters = min(max(0, offset), 10**7) + PAGE
        with file.open("rb") as stream:
            return page_of(stream.read(4 * characters), offset, file.stat().st_size)

    def autocodabench_write_file(self, path: str, content: str) -> str:
        """Create or replace a text file, such as `bundle/competition.yaml`.

        For a .ipynb, give cells that each start with a line `# %%` or `# %% markdown`.
        """
        self._put(path, as_content(path, content))
        return f"Wrote {path}."

    def autocodabench_edit_file(self, path: str, old: str, new: str) -> str:
        """Replace the one occurrence of `old` with `new` in a file under `bundle/`."""
        file = self._copy.path / self._writable(path)
        return self.autocodabench_write_file(path, replaced(file.read_bytes() if file.is_file() else b"", old, new))

    def autocodabench_copy_file(self, source: str, path: str) -> str:
        """Copy a file from `example/` or `bundle/` to a path under `bundle/`."""
        root, _, rest = relative(source).partition("/")
        own = inside(self._copy.path, rest or ".")
        content = None
        if root == "example":
            content = self.example.get(rest)
        elif root == "bundle" and own.is_file() and rest not in self._preparation.hashes:
            content = own.read_bytes()
        if content is None:
            raise ToolRefused(
                f"{source} is not a file of the example or the bundle, or it is data, which only the script may write."
            )
        self._put(path, content)
        return f"Wrote {path}."

    def autocodabench_delete_file(self, path: str) -> str:
        """Remove a file under `bundle/`."""
        self._put(path, None)
        return "Removed."

    def autocodabench_run_python(self, script: str) -> str:
        """Run a Python script in the image to look at the data (at /data) or the libraries.

        Only what it prints is kept.
        """
        return self._preparation.run(script, keep=False)

    def autocodabench_prepare_data(self, script: str) -> str:
        """Run the one Python script that makes all the bundle's data files from the plan's source.

        The organiser's data is at /data. What it writes under /out, such as /out/reference_data/y_test.csv, goes into
        the bundle, in place of the last run's files.
        """
        return self._preparation.run(script, keep=True)

    def autocodabench_validate_bundle(self) -> str:
        """Check the bundle against the platform's rules and against the plan."""
        lint = self._current().lint
        return f"ok: {json.dumps(lint.clean)}\n{_as_lines(lint.findings)}"

    @_with_budgets
    def autocodabench_run_baseline(self) -> str:
        """Run every solution through ingestion and scoring, then try submissions that must get no score.

        A failure uses one of {baseline} attempts.
        """
        return self._prove("baseline")

    @_with_budgets
    def autocodabench_run_starting_kit(self) -> str:
        """Run the starting kit's notebook to its end. A failure uses one of {notebook} attempts."""
        return self._prove("notebook")

    def autocodabench_record_default(self, text: str) -> str:
        """Record, in one sentence, a choice that you made because the plan left it open."""
        self.defaults.append(" ".join(text.split())[:500])
        return "Recorded."

    def autocodabench_record_deviation(self, original: str, reason: str, change: str, file: str) -> str:
        """Record where the bundle departs from the plan: what the plan said, why that failed, and what changed in
        which file.
        """
        deviation = Deviation(original=original[:500], reason=reason[:500], change=change[:500], files=[file[:200]])
        self._copy.note([deviation])
        return "Recorded."

    def autocodabench_record_limitation(self, text: str) -> str:
        """Warn the organiser of something that the bundle cannot enforce."""
        self.findings.append(finding("plan-not-enforced", text[:800], "Weigh it before you launch.", "."))
        return "Recorded."

    def autocodabench_log_event(self, kind: str, payload: dict[str, Any] | None = None) -> str:
        """Add an event to the run's log."""
        self._folder.event(kind[:100], **(payload or {}) | {"by": "agent"})
        return "Logged."

    def autocodabench_snapshot_spec(self, filename: str, body: str) -> str:
        """Save a Markdown note under specs/. The plan itself is locked."""
        name = relative(filename).removeprefix("specs/").removesuffix(".md")
        if name.lower().endswith("implementation_plan") or not re.fullmatch(r"\w[\w -]*", name, re.A):
            raise ToolRefused(
                "The plan is locked, and its updated copy is written from the recorded deviations. A note needs another"
                " plain name."
            )
        try:
            note = self._folder.claim(f"specs/{name}.md")
        except InputError:
            raise ToolRefused(f"specs/{name}.md is the organiser's own file. Choose another name.") from None
        write_atomically(note, as_content(name, body))
        return "Saved."

    def _writable(self, path: str) -> str:
        root, _, name = relative(path).partition("/")
        if root != "bundle" or not name:
            raise ToolRefused(
                "Only paths under bundle/ can be changed. The plan is locked, and the organiser's data is read-only."
            )
        place = inside(self._copy.path, name)
        if name in self._preparation.hashes or place.is_dir() or any(parent.is_file() for parent in place.parents):
            raise ToolRefused(
                f"{path} is a folder, lies under a file, or is data, which only autocodabench_prepare_data writes."
            )
        return name

    def _put(self, path: str, content: bytes | None) -> None:
        name = self._writable(path)
        if content is not None or (self._copy.path / name).exists():
            self._copy.edit({name: content})

    def _current(self) -> Snapshot:
        try:
            return self._copy.refresh()
        except InputError as error:
            raise ToolRefused(str(error)) from None

    def _data_files(self) -> list[str]:
        if self._data is None:
            return []
        if self._data.is_dir():
            files = Tree.of(self._data, skip_links=True).files
            return sorted(files, key=lambda name: name.count("/"))  # the tables first, as the list is cut
        return [self._data.name]

    def _readable(self, root: str, name: str) -> Path | None:
        if root == "data" and self._data and self._data.is_file() and self._data.name == name:
            return self._data
        folders = {"bundle": self._copy.path, "data": self._data, "specs": self._folder.path / "specs"}
        folder = folders.get(root)
        return inside(folder, name or ".") if folder else None

    def _prove(self, kind: AttemptKind) -> str:
        if error := first_error(self._current().lint.findings):
            raise ToolRefused(f"The bundle is not valid yet. {error}")
        known = len(self._copy.deviations)
        give_each_task_its_solution(self._copy)
        changed = [f"Changed by rule, so edit each copy from now on: {each}" for each in self._copy.deviations[known:]]
        return "\n".join([self._attempt(kind), *changed])

    def _attempt(self, kind: AttemptKind) -> str:
        loop = self.bench.loops[kind]
        if not loop.passed and loop.left == 0:
            raise ToolRefused("All attempts are used. Stop here.")
        if not loop.passed and self.bench.has_tried(kind):
            raise ToolRefused("Nothing has changed since this failed.")
        error = loop.attempt() if kind in self.bench.unproven() else None
        if error is None:
            return f"ok: true\n{_what_passed(loop.trial)}{_as_lines(loop.trial.findings)}"
        known = len(self._copy.deviations)
        loop.repair(by_rules_only=True)
        output = loop.trial.diagnosis.output[-4000:] if loop.trial.diagnosis else ""
        lines = [f"ok: false ({loop.left} attempts are left)", error, _as_lines(loop.trial.findings), output]
        lines += [f"Repaired by rule, so run it again: {each}" for each in self._copy.deviations[known:]]
        return "\n".join(lines)


def _what_passed(trial: Trial) -> str:
    if not trial.runs:
        return f"{trial.cells} cells ran.\n"
    lines = [f"{run.solution}, task {run.task}: {json.dumps(run.scores)}\n" for run in trial.runs]
    return "".join([*lines, "Empty, misnamed and NaN submissions got no score.\n"])
