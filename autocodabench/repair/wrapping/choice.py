"""Which model the author meant, and which use of it."""

import ast
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autocodabench.core.text import listing
from autocodabench.repair.interface import DRIVER, Interface
from autocodabench.repair.protocol import Files
from autocodabench.repair.running import Modules, imported_files
from autocodabench.repair.sources import parsed
from autocodabench.repair.wrapping import doubts
from autocodabench.repair.wrapping.candidates import RAMP_FACTORY, Candidate, candidates_in, classes_in
from autocodabench.repair.wrapping.ramp import is_ramps
from autocodabench.repair.wrapping.replay import Replay, replay
from autocodabench.repair.wrapping.scopes import Definition, definitions_behind
from autocodabench.repair.wrapping.trace import Trace
from autocodabench.repair.wrapping.uses import Use, uses_in
from autocodabench.repair.wrapping.values import NotFollowed

_UNIT_TESTS = re.compile(r"(.*/)?(tests/.*|test_\w+\.py)")
_ABSTRACT = re.compile(r"NotImplemented|abstract|class (Base|Abstract|_)|class \w+Base\b")


class NotWrappable(Exception):
    """The argument says what was found, why the rules cannot wrap it, and what to do."""


@dataclass
class Choice:
    """The submitted model, and how its author uses it."""

    model: Candidate
    use: Use | None = None
    replay: Replay | None = None
    caveats: list[str] = field(default_factory=list)


class Submission:
    """A submission's code, read for its model."""

    def __init__(self, files: Files, interface: Interface) -> None:
        self.files = {name: content for name, content in files.items() if _is_the_authors(name, content, interface)}
        self.modules: Modules = parsed(self.files)
        self.interface = interface
        found = candidates_in(self.modules, interface)
        # A notebook beside the code is mostly where that code was written.
        self.candidates = [each for each in found if each.file.endswith(".py")] or found
        self._unfollowed: list[str] = []
        self._uses = [
            use for file, module in self.modules.items() if _calls_anything(module) for use in self._uses_in(file)
        ]
        # A file that a script imports is its library, and a use in there only a demonstration.
        scripts = {use.trace.script for use in self._uses if _is_no_unit_test(use)}
        self._libraries = {file for each in scripts for file in imported_files([each], self.modules)[1:]}

    @property
    def fitting(self) -> Candidate | None:
        """The model that the bundle would call as it is."""
        interface = self.interface
        named = [each for each in self.candidates if (each.file, each.name) == (interface.file, interface.name)]
        return next((x for x in named if all(wanted == had for wanted, had in x.routes(interface).items())), None)

    def choose(self) -> Choice:
        choice = self._choose_model()
        model = choice.model
        if uses := self._uses_of(model):
            self._choose_use(choice, uses)
        else:
            choice.caveats += filter(None, [doubts.unfollowed_use(model, self.modules)])
        choice.caveats += filter(None, [doubts.unread_code(model, self.files, self.modules), *self._unfollowed])
        return choice

    def behind(self, model: Candidate) -> list[Definition]:
        return definitions_behind(model.names, self.modules.values()) if model.kind != "object" else []

    def _uses_in(self, file: str) -> list[Use]:
        names = {name for each in self.candidates for name in each.names}
        try:
            uses = uses_in(Trace(file, self.files, self.modules, names), self.candidates)
        except (NotFollowed, RecursionError):
            self._unfollowed.append(f"{file} is too involved for the rules to see how it uses the model")
            return []
        parts = {part for use in uses for part in use.parts if part is not use.model}
        return [use for use in uses if use.model not in parts]  # a model inside another is only a part

    def _is_in_a_script(self, use: Use) -> bool:
        return use.trace.script not in self._libraries

    def _uses_of(self, model: Candidate) -> list[Use]:
        if model.kind == "object":
            return self._uses
        return [use for use in self._uses if use.candidate is model or _has_inside(use, model)]

    def _choose_model(self) -> Choice:
        if fitting := self.fitting:
            return Choice(fitting)
        interface = self.interface
        used = [each for each in self.candidates if self._uses_of(each)]
        used = [each for each in used if any(map(self._is_in_a_script, self._uses_of(each)))] or used
        saved = [each for each in used if any(use.is_saved for use in self._uses_of(each))]
        by_convention = [x for x in self.candidates if x.name.lower() == interface.name.lower() or is_ramps(x)]
        strangers = [use for use in self._uses if not any(use in self._uses_of(each) for each in used)]
        if any(use.is_saved for use in strangers) and not saved and not by_convention:
            return Choice(next(use.candidate for use in strangers if use.is_saved))
        able = self._outermost(saved or used or by_convention or self.candidates)
        if not able and strangers:
            return Choice(strangers[0].candidate)
        if not able:
            raise NotWrappable(self._what_was_found())
        for merit in (lambda x: x in by_convention, lambda x: x.name == RAMP_FACTORY, lambda x: x.kind != "functions"):
            able = list(filter(merit, able)) or able
        in_its_file = [each for each in able if each.file == interface.file]
        if len(able) > 1 and len(in_its_file) != 1:
            raise NotWrappable(
                f"The rules cannot tell which is the submitted model: {listing(able)}. Name it {interface.name}, in"
                f" {interface.file}."
            )
        model = (in_its_file or able)[0]
        rivals = [
            each
            for each in (*able, *(by_convention if used else []))
            if len(self._outermost([each, model])) > 1 and each is not model
        ]
        if not used and model not in by_convention:
            rivals += [use.candidate for use in strangers]
            rivals += [each for each in self.candidates if each.nodes[0] in model.nodes[1:] and _is_concrete(each)]
        return Choice(model, caveats=[f"the author may have meant {rivals[0]}"] if rivals else [])

    def _outermost(self, candidates: list[Candidate]) -> list[Candidate]:
        """Without those that another is built from, as a forest is from trees."""
        inside = {node for each in candidates for node in self.behind(each) if node.name not in each.names}
        return [each for each in candidates if each.nodes[0] not in inside] or candidates

    def _choose_use(self, choice: Choice, uses: list[Use]) -> None:
        every = uses
        for merit in (
            _is_no_unit_test,
            lambda x: x.is_saved,
            self._is_in_a_script,
            lambda x: x.prediction,
            lambda x: x.fit,
        ):
            uses = list(filter(merit, uses)) or uses
        replays = {made.program.shape: (use, made) for use in uses for made in [self._replay(use)]}
        if len(replays) > 1 and any(made.carried or use.candidate.kind == "object" for use, made in replays.values()):
            differing = [use for use, _ in replays.values()]
            is_one_model = len({use.model for use in differing}) == 1
            ways = listing((use.fit if is_one_model else use for use in differing), 4, 160)
            raise NotWrappable(
                f"The author uses models in different ways: {ways}. The rules cannot tell which is the entry. Keep one"
                f" of them, or make it the default of a class {self.interface.name} in {self.interface.file}."
            )
        choice.use, choice.replay = use, made = next(iter(replays.values()))
        choice.caveats += made.caveats
        if use.prediction:
            choice.caveats += filter(None, [doubts.change_after(use, use.prediction)])
        if made.carried and not _is_no_unit_test(use):
            choice.caveats.append(f"its only use is in a test: {use}")
        passed_over = [each for each in every if each not in uses and each.fit and _is_no_unit_test(each)]
        if passed_over and not use.is_saved and passed_over[0].model.text != use.model.text:
            choice.caveats.append(f"the author also trains {passed_over[0]}")

    def _replay(self, use: Use) -> Replay:
        model = use.candidate
        named = [each.text for each in use.parts if each.kind == "definition"]
        behind = definitions_behind([*named, *([] if model.kind == "object" else model.names)], self.modules.values())
        predictor = model.method_for("predict_proba") if self.interface.wants_probabilities else None
        try:
            return replay(use, behind, imported_files([model.file], self.modules), predictor)
        except NotFollowed as error:
            raise NotWrappable(
                f"The submission has {model}, but the rules cannot repeat the author's use of it: {error}. Put the"
                f" settings that are meant into a class {self.interface.name} in {self.interface.file}."
            ) from None

    def _what_was_found(self) -> str:
        interface = self.interface
        wanted = f"a class {interface.name} with {' and '.join(interface.methods)}, in {interface.file}"
        found = [f"{each} (with {listing(each.methods, 6)})" for each in classes_in(self.modules)]
        for file, module in self.modules.items():
            functions = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
            functions = [name for name in functions if not name.startswith("_")]
            found += [f"the functions {listing(functions, 6)} in {file}"] if functions else []
        if not self.files:
            return f"The submission has no Python file or notebook. The bundle runs code: submit {wanted}."
        what = listing(found, 5, 160) if found else f"no class or function in {listing(self.files, 5)}"
        return f"Nothing in the submission is seen both to train and to predict. It has {what}. Add {wanted}."


def _is_the_authors(name: str, content: bytes, interface: Interface) -> bool:
    is_our_driver = name == DRIVER and (interface.driver is None or content == interface.driver)
    return not is_our_driver and not any(part.startswith(".") for part in PurePosixPath(name).parts)


def _calls_anything(module: ast.Module) -> bool:
    statements = [each for each in module.body if not isinstance(each, Definition)]
    return any(isinstance(node, ast.Call) for each in statements for node in ast.walk(each))


def _has_inside(use: Use, model: Candidate) -> bool:
    """As a pipeline or a search of a library's may have."""
    return use.candidate.kind == "object" and any(part.code in model.nodes[:1] for part in use.parts)


def _is_concrete(model: Candidate) -> bool:
    return not _ABSTRACT.search(ast.unparse(model.nodes[0]))


def _is_no_unit_test(use: Use) -> bool:
    return not _UNIT_TESTS.fullmatch(use.model.file)
