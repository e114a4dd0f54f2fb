"""Spec: what a plan is understood to say. It needs no Docker and no Prefect."""

import tempfile
import threading
from pathlib import Path

from autocodabench.compiler.table.names import withheld_columns
from autocodabench.compiler.table.table import Table
from autocodabench.core.errors import InputError
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding, SpecResult, tidy
from autocodabench.core.runs.folder import RunFolder, open_run
from autocodabench.core.runs.records import STORED_SPEC
from autocodabench.core.runs.saving import save_result
from autocodabench.procedures.decisions import describe_reading
from autocodabench.procedures.inputs import path_of, take_keys_from_env_file
from autocodabench.procedures.recording import Renderer
from autocodabench.procedures.stored_spec import COMPLETED_SPEC, as_questions, how_to_answer, store_spec
from autocodabench.procedures.understanding import Given
from autocodabench.spec.reading import Reading


def show_spec(given: Given, model: str, out: str, render: Renderer) -> SpecResult:
    result = SpecResult(command="spec")
    reading, beyond = given.reading, tuple[str, ...]()
    if model and reading.is_plan and (reading.questions or reading.unread):
        reading, beyond = _answered(given, model, result)
    describe_reading(result, reading)
    result.questions += as_questions(beyond)
    result.findings = tidy([*result.findings, *reading.findings, *_about_the_table(given, reading)])
    if not out:
        _give_verdict(result, given, reading, None)
        return result
    with open_run(path_of(out), result.command, (given.file,), (COMPLETED_SPEC,)) as folder:
        _refuse_to_set_aside_answers(folder)
        folder.begin(str(given.file.resolve()))
        stored = store_spec(folder, given, reading, "", beyond)
        result.spec_path = str(stored)
        _give_verdict(result, given, reading, stored)
        save_result(result, folder, render)
    return result


def _answered(given: Given, model: str, result: SpecResult) -> tuple[Reading, tuple[str, ...]]:
    from autocodabench.agents.answering import answer_questions  # slow to import, and most runs have no model
    from autocodabench.agents.conversation import Assistant
    from autocodabench.agents.provider import Provider

    take_keys_from_env_file(model)
    reading = given.reading
    with tempfile.TemporaryDirectory() as transcripts:
        provider = Provider(model, Path(transcripts, "usage.json"), threading.Event())
        assistant = Assistant(provider, Path(transcripts), lambda name, work: work())
        try:
            answered = answer_questions(assistant, reading, given.columns_of(reading.draft.data), given.columns_of)
            return answered.reading, tuple(answered.beyond)
        except Failure as failure:  # what the rules read is still worth showing
            result.error = str(failure)
            return reading, ()
        finally:
            result.usage = provider.usage


def _about_the_table(given: Given, reading: Reading) -> list[Finding]:
    """What would stop a build. It is only a warning here, as the data may be yet to come."""
    data = reading.draft.data
    named = [*data.targets, *data.text, *data.files, *(metric.per for metric in reading.draft.metrics)]
    named += [data.group, data.time, reading.draft.split.stratify_by]
    named += [*data.inputs, *withheld_columns(data), *data.categorical]
    try:
        if path := given.table(data):
            table = Table(path, data)
            for name in filter(None, named):
                table.position(name)
    except InputError as error:
        origin = reading.origin
        found = finding("data", str(error), "A build will stop on this.", origin.file, origin.line_of("data.source"))
        return [found.model_copy(update={"severity": "warning"})]
    return []


def _refuse_to_set_aside_answers(folder: RunFolder) -> None:
    is_edited = STORED_SPEC in folder.ownership.names and folder.ownership.edits(STORED_SPEC)
    if is_edited and not folder.spec_is_input:
        raise InputError(f"{folder.path / STORED_SPEC} was edited by hand. Build that file, or choose another --out.")


def _give_verdict(result: SpecResult, given: Given, reading: Reading, stored: Path | None) -> None:
    if result.error:
        return
    if reading.questions:
        result.error = how_to_answer(given, reading, stored)
    elif result.questions:
        result.error = f"{result.questions[0].question} {result.questions[0].suggestion}"
    else:
        result.status = "pass"
