"""The spec that a build leaves in its run folder, from which the same competition can be built again."""

import shlex
from contextlib import suppress
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Question, first_error
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.runs.ownership import is_occupied
from autocodabench.core.runs.records import STORED_SPEC
from autocodabench.procedures.understanding import Given
from autocodabench.spec.reading import Reading, put
from autocodabench.spec.spec_file import as_yaml

COMPLETED_SPEC = "specs/completed_spec.yaml"  # where the usual file is the user's, and says less


def standalone(given: Given, reading: Reading, image: str = "", beyond: tuple[str, ...] = ()) -> str:
    """The spec or the draft as YAML that needs no --data and no --image."""
    draft, data = reading.draft, reading.draft.data
    values = draft.model_copy(update={"image": image or draft.image}).as_json()
    paths = {"data.prepare": data.prepare} | {f"{field}.file": part.file for field, part in draft.own_code.items()}
    paths |= {} if data.prepare else {f"data.{key}": name for key, name in data.tables.items()}
    with suppress(InputError):  # the build says so
        if data.prepare or data.files or data.root:
            put(values, "data.root", str(given.root(data).resolve()))
    for field, name in paths.items():
        with suppress(InputError):
            if name:
                found = given.find(name)
                put(values, field, str(found.parent.resolve() / found.name))
    return as_yaml(values, [*reading.questions, *as_questions(beyond)])


def as_questions(beyond: tuple[str, ...]) -> list[Question]:
    """What the plan says and no spec can is asked, so that the spec is not built without it by mistake."""
    fix = "Build the plan with --model, or do without it."
    return [
        Question(line=None, quote="", field="spec", question=f"No spec can say this: {each}", suggestion=fix)
        for each in beyond
    ]


def store_spec(folder: RunFolder, given: Given, reading: Reading, image: str, beyond: tuple[str, ...] = ()) -> Path:
    """A file that the user wrote, or is building from, is never written over."""
    usual = folder.path / STORED_SPEC
    text = standalone(given, reading, image, beyond)
    if folder.spec_is_input and (reading.questions or text == given.text):
        return usual
    is_users = folder.spec_is_input or (is_occupied(usual) and STORED_SPEC not in folder.ownership)
    path = folder.claim(COMPLETED_SPEC if is_users else STORED_SPEC)
    write_atomically(path, text)
    return path


def how_to_answer(given: Given, reading: Reading, draft: Path | None, options: str = "") -> str:
    """The error of a reading that has questions. A spec's are answered in the spec itself."""
    count = len(reading.questions)
    questions = "1 question" if count == 1 else f"{count} questions"
    first = reading.findings[0].message
    if not reading.is_plan:
        return f"The spec has {questions}. {first_error(reading.findings)} Correct {given.file}, then run this again."
    if draft is None:
        return f"The plan has {questions}. {first} Answer in the plan, or in the draft that --out DIR writes."
    command = f"autocodabench build {shlex.quote(str(draft))}{options}"
    return f"The plan cannot be compiled: it has {questions}. {first} Answer in {draft}, then run: {command}"
