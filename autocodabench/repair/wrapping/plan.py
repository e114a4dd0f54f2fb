"""How one submission is wrapped: which files change, what is repeated, and what is in doubt."""

import ast
import re
from pathlib import PurePosixPath

from autocodabench.compiler.rendering import render
from autocodabench.core.results import Deviation
from autocodabench.core.text import listing, shorten
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.running import imported_files
from autocodabench.repair.sources import is_notebook, script_of, with_script
from autocodabench.repair.wrapping import doubts
from autocodabench.repair.wrapping.candidates import role_of
from autocodabench.repair.wrapping.choice import Choice, NotWrappable, Submission
from autocodabench.repair.wrapping.definitions import Definitions
from autocodabench.repair.wrapping.ramp import extractor_beside, is_ramps, ramp_program
from autocodabench.repair.wrapping.scopes import definitions_behind
from autocodabench.repair.wrapping.tables import NAMED_LIKE_LABELS
from autocodabench.repair.wrapping.writing import Program

AUTHORS_USE = "authors_use.py"


class Wrapping:
    """All that is decided about one submission's wrapper."""

    def __init__(self, submission: Submission, files: Files) -> None:
        self._files = files
        self._interface = submission.interface
        self._submission = submission
        self.fits = submission.fitting is not None
        self.choice = self._choose()
        self._carried: list[str] = []
        self.program = self._program()
        model = self.choice.model
        self._needs = self.program.needs if self.program else {(model.file, name) for name in model.names}
        self._loaded = imported_files([model.file, *sorted(file for file, _ in self._needs)], submission.modules)
        self._wanted = {name for _, name in self._needs}
        supplied = self.choice.replay.globals if self.program and self.choice.replay else set()
        self._definitions = Definitions({x: submission.modules[x] for x in self._loaded}, self._wanted, supplied)
        self.trims = [file for file in self._loaded if self._definitions.must_trim(file)]
        self._homes = self._new_homes()
        if not self.fits:
            self._require_callable()
            self._add_doubts()

    def _choose(self) -> Choice:
        try:
            return self._submission.choose()
        except NotWrappable as refusal:
            if not self._submission.fitting:
                raise
            return Choice(self._submission.fitting, caveats=[f"it runs with its defaults. {refusal}".rstrip(".")])

    def _program(self) -> Program | None:
        """None where calling the model plainly is just what its author does."""
        choice, interface = self.choice, self._interface
        model, use, replay = choice.model, choice.use, choice.replay
        if not use or not replay:
            if not is_ramps(model):
                return None
            extractor = extractor_beside(model, self._submission.modules)
            self._carried = [f"RAMP's use of {listing(filter(None, [extractor, model]))}"]
            return ramp_program(model, extractor, interface)
        if self.fits and not replay.carried:
            return None
        if self.fits and not use.is_saved:  # it is written for this bundle, and the use may be only a trial
            choice.caveats.insert(
                0, f"it runs with its defaults, but its author's own use has {_quoted(replay.carried)}"
            )
            return None
        if self.fits:
            choice.caveats.append("the platform would have run it with its defaults")
        self._carried = replay.carried
        return replay.program

    def _new_homes(self) -> dict[str, str]:
        """The name of each file that the wrapper loads. It needs the bundle's name for itself."""
        interface, model = self._interface, self.choice.model
        homes = {}
        for file in self._loaded:
            path = PurePosixPath(file)
            stem = re.sub(r"[^\w -]", "_", path.stem)
            is_in_the_way = file.casefold() == interface.file.casefold() or path.suffix != ".py" or stem != path.stem
            homes[file] = str(path.with_name(f"submitted_{stem}.py")) if is_in_the_way else file
        taken = [home for file, home in homes.items() if home != file and home in self._files]
        if self.program and AUTHORS_USE in self._files:
            taken.append(AUTHORS_USE)
        if interface.file in self._files and model.file != interface.file:
            taken.append(interface.file)
        if taken:
            raise NotWrappable(
                f"The submission has {model}, but its wrapper needs the name {taken[0]}. Rename that file."
            )
        return homes

    def _require_callable(self) -> None:
        model, interface = self.choice.model, self._interface
        if self.program:
            return
        needed = model.required("__init__") if model.name != interface.name else []
        fit = model.required(model.method_for("fit") or "")
        is_usual = "fit" in interface.methods
        if is_usual and not needed:
            needed = fit[2:]  # beyond the features and the labels
        if needed:
            raise NotWrappable(
                f"The submission has {model}, which needs {listing(needed)}, and no script of the author's shows what"
                f" to give. Give defaults, or add a class {interface.name} in {interface.file}."
            )
        if is_usual and len(fit) == 2 and [bool(NAMED_LIKE_LABELS.fullmatch(name)) for name in fit] == [True, False]:
            raise NotWrappable(f"The submission has {model}, which takes the labels before the features. Swap them.")

    def _add_doubts(self) -> None:
        choice, modules = self.choice, self._submission.modules
        found = []
        if not choice.replay or not choice.replay.recodes_labels:
            found.append(doubts.wants_signed_labels(choice.model))
        elif self._interface.wants_probabilities or not self._interface.has_classes:
            found.append("the author recodes the targets, and the predictions are not decoded")
        if not choice.use or not choice.use.fit:
            found.append(doubts.unused_preparation(modules, definitions_behind(self._wanted, modules.values())))
        if kept := self._definitions.kept_exploration():
            found.append(
                f"the model depends on `{shorten(ast.unparse(kept[1]), 80)}` in {kept[0]}, which runs on import"
            )
        choice.caveats += filter(None, found)

    def repair(self) -> Repair:
        files = dict(self._files)
        notes = [self._main_note()]
        for file, home in self._homes.items():
            content = files[file] if is_notebook(file) else files.pop(file)
            if file in self.trims:
                script = self._definitions.trimmed(file, script_of(file, content))
                content = script.encode() if is_notebook(file) else with_script(file, content, script)
                change = "its definitions, and the imports and constants that they need"
                notes.append(_note(file, change, "the rest would run on import", home))
            elif home != file:
                notes.append(_note(file, f"renamed to {home}", "the wrapper needs its name", home))
            files[home] = content
        if self.program:
            modules = {file: _module(home) for file, home in self._homes.items()}
            files[AUTHORS_USE] = render(AUTHORS_USE, {"program": self.program, "modules": modules}).encode()
        files[self._interface.file] = self._wrapper()
        return Repair(files, notes + self._other_notes())

    def _wrapper(self) -> bytes:
        model, interface = self.choice.model, self._interface
        routes = model.routes(interface)
        if self.program:
            routes = {wanted: "fit" if role_of(wanted) == "fit" else "predict" for wanted in routes}
        home = AUTHORS_USE if self.program else self._homes[model.file]
        folders = {str(PurePosixPath(each).parent) for each in self._homes.values()}
        values = {
            "interface": interface,
            "maker": "AuthorsUse" if self.program else model.name,
            "module": _module(home),
            "folders": sorted(folders - {"."}),
            "routes": [(wanted, had, role_of(wanted)) for wanted, had in routes.items()],
            "state": self._place_of_state(routes),
            "replays": self.program is not None,
            "one_hot": not self.program and interface.has_classes and doubts.wants_one_hot_labels(model),
        }
        return render("wrapper.py", values).encode()

    def _place_of_state(self, routes: dict[str, str]) -> str:
        """Where a function that predicts takes what training returned: first, last, or empty if it does not."""
        model = self.choice.model
        if model.kind != "functions" or self.program:
            return ""
        predictor = next((had for wanted, had in routes.items() if role_of(wanted) != "fit"), "")
        parameters = model.required(predictor)
        if len(parameters) != 2:
            return ""
        is_data_first = re.fullmatch(r"(?i)x\w*|data|features|inputs|rows", parameters[0])
        return "last" if is_data_first else "first"

    def _main_note(self) -> Deviation:
        model, interface = self.choice.model, self._interface
        routes = model.routes(interface)
        had = f"{model}, with {', '.join(routes.values())}"
        change = f"wrapped as {interface.name} with {', '.join(routes)}"
        note = _note(had, change, "the bundle calls those names", interface.file)
        note.caveat = "; ".join(dict.fromkeys(self.choice.caveats))
        return note

    def _other_notes(self) -> list[Deviation]:
        interface, notes = self._interface, []
        if self._carried:
            used = _quoted(self._carried) if self.choice.use else self._carried[0]
            notes.append(_note(used, "repeated on the bundle's data", "it is part of the model", AUTHORS_USE))
        if not interface.wants_probabilities:
            shape = "where a target is one value, a column is flattened"
            if interface.has_classes:
                shape += ", and class scores become the likeliest class; a model that takes one row gets each in turn"
            notes.append(_note("the model's output", shape, "the bundle wants that shape", interface.file))
        return notes


def _note(original: str, change: str, reason: str, file: str) -> Deviation:
    return Deviation(original=original, change=change, reason=reason, files=[file])


def _module(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def _quoted(steps: list[str]) -> str:
    return listing((f"`{step}`" for step in steps), 6, 100)
