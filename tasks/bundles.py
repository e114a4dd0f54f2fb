"""The steps of build and check, as tasks."""

from prefect.futures import as_completed

from autocodabench.core.results import Failure
from autocodabench.procedures import auditing, authoring, build, check
from autocodabench.proof.workbench import Workbench, Zipped
from tasks.artifacts import progress_bar
from tasks.retrying import AttemptFailed, start_until_passed, step

lock_plan = step(build.lock_plan)
answer_questions = step(build.answer_questions)
find_data = step(build.find_data)
write_bundle = step(build.write_bundle)
equip_author = step(authoring.equip_author)
write_with_model = step(authoring.write_with_model)
require_valid = step(check.require_valid)
copy_bundle = step(check.copy_bundle)
probe_scorers = step(auditing.probe_scorers)
review_pages = step(auditing.review_pages)


@step
def validate_bundle(bench: Workbench) -> None:
    bench.validate()


def prove(bench: Workbench) -> None:
    """The baseline and the notebook side by side, until both have passed on the very same files."""
    show_progress = progress_bar(_proofs_in_words(bench))
    while unproven := bench.unproven():
        loops = [bench.loops[kind] for kind in unproven]
        if any(not loop.passed and loop.left == 0 for loop in loops):
            raise bench.failure()
        futures = list(map(start_until_passed, loops))
        for _ in as_completed(futures):
            passed = sum(loop.passed for loop in bench.loops.values())
            show_progress(passed / len(bench.loops), _proofs_in_words(bench))
        try:
            for future in futures:
                future.result()
        except AttemptFailed:
            raise bench.failure() from None


def _proofs_in_words(bench: Workbench) -> str:
    proven = [kind for kind, loop in bench.loops.items() if loop.passed]
    return f"Proven: {' and '.join(proven) or 'nothing'} ({len(proven)} of {len(bench.loops)})"


def try_to_prove(bench: Workbench) -> Failure | None:
    try:
        prove(bench)
    except Failure as failure:
        return failure
    return None


@step
def zip_bundle(bench: Workbench) -> Zipped:
    return bench.zip()
