"""Every finding the product can raise. `validate --list` and docs/checks.md are printed from this table."""

import json
from typing import Literal, NamedTuple

from autocodabench.core.errors import LimitExceeded
from autocodabench.core.results import Finding, Severity
from autocodabench.core.text import printable

# "rejected" is an error for which the site refuses the upload. An "error" uploads, but cannot work.
Level = Literal["rejected", "error", "warning", "info"]


class Check(NamedTuple):
    """One kind of finding: how grave it is, and when it is found."""

    level: Level
    summary: str


STATIC = {
    "limit": Check(
        "error", "A link that we do not follow, an entry that leaves its zip, or a zip or YAML file past our limits"
    ),
    "not-a-zip": Check("rejected", "The bundle is not a readable zip"),
    "yaml-missing": Check("rejected", "competition.yaml is absent, misnamed or inside a wrapping folder"),
    "yaml-invalid": Check("rejected", "competition.yaml is not a YAML mapping"),
    "encoding": Check("rejected", "competition.yaml or a page is not UTF-8"),
    "version": Check("rejected", "`version` is unknown, or forgotten in a version 2 file"),
    "field-missing": Check("rejected", "A required field is absent or blank"),
    "field-value": Check("rejected", "A field has the wrong type, or a value outside its choices"),
    "field-length": Check("rejected", "A text is longer than the site stores"),
    "path-missing": Check("rejected", "A named file or folder is not in the bundle"),
    "page-empty": Check("rejected", "A page or the terms are empty"),
    "logo": Check("rejected", "The logo is not a PNG, JPEG, GIF or WebP image that the site can shrink"),
    "fact-sheet": Check("rejected", "The fact sheet is malformed"),
    "duplicate": Check("rejected", "Two tasks or columns share an index or key"),
    "task-unknown": Check("rejected", "A phase or solution names a task that does not exist"),
    "date-invalid": Check("rejected", "A date cannot be read"),
    "phase-order": Check("rejected", "Phases overlap or touch, or one before the last has no end"),
    "auto-migrate": Check("rejected", "The first phase asks for migration"),
    "computation": Check("rejected", "A computed column is malformed"),
    "file-name": Check("error", "A file's name is not UTF-8 text"),
    "phase-inverted": Check("error", "A phase ends before it starts"),
    "phase-no-task": Check("error", "A phase has no task"),
    "primary-index": Check("error", "No column has the leaderboard's `primary_index`"),
    "computation-empty": Check("error", "A computed column has nothing to compute from"),
    "part-not-zip": Check("error", "A program or data path is a file, but not a zip"),
    "scorer-missing": Check("error", "An old-format phase has no scoring program"),
    "program-wrapped": Check("error", "A program sits inside a wrapping folder"),
    "program-metadata": Check("error", "A program has no usable metadata file or command"),
    "command-shell": Check("error", "A command needs a shell, and the worker has none"),
    "command-placeholder": Check("error", "A placeholder or path does not exist on the worker (a warning if unread)"),
    "command-file": Check("error", "A command runs a missing script, or one directly (a warning for other files)"),
    "program-syntax": Check("error", "A program is Python 2 run by python3 (other syntax faults are warnings)"),
    "image-name": Check("error", "The image's name is not one that Docker can pull"),
    "path-blank": Check("error", "A path is blank, so the site takes the whole bundle (a warning for data)"),
    "old-format": Check("info", "The bundle is in the version 1 format"),
    "key-ignored": Check("warning", "The site ignores a key"),
    "key-repeated": Check("warning", "A YAML key appears twice, and the last one wins"),
    "platform-reference": Check("warning", "A task, data set or queue on the platform cannot be checked here"),
    "date-time-dropped": Check("warning", "An unquoted timestamp is stored as midnight"),
    "date-offset-dropped": Check("warning", "A time zone is discarded, not converted"),
    "date-ambiguous": Check("warning", "A date can be read day-first or month-first, or is incomplete"),
    "fact-sheet-required": Check("warning", "`is_required` is not the string that makes an answer required"),
    "needs-release": Check("info", "The bundle uses something that older sites refuse or ignore"),
    "leaderboard-unused": Check("warning", "Only the first leaderboard is used"),
    "submission-rule": Check("info", "Scores stay off the leaderboard until a participant adds them"),
    "time-limit": Check("warning", "The default queue caps the time limit at 600 s"),
    "time-limit-soft": Check("info", "The platform may let a program overrun its time limit"),
    "ingestion-during-scoring": Check(
        "warning", "Ingestion during scoring has quirks, and exposes the scores or the labels"
    ),
    "data-wrapped": Check("warning", "Zipped data sits inside a wrapping folder that no program names"),
    "program-installs": Check("warning", "A program installs packages as it runs"),
    "program-line-ends": Check("warning", "A shell script has Windows line ends"),
    "scorer-output": Check("warning", "The scorer never names scores.json or scores.txt"),
    "sort-order": Check("warning", "A column is sorted against its metric"),
    "single-phase": Check("warning", "There is no separate final phase"),
    "same-test-set": Check("warning", "The final phase is scored on data that gave feedback"),
    "no-caps": Check("warning", "A phase does not limit submissions, or leaves that to the defaults"),
    "image-default": Check("warning", "No image is named, so Python 3.7 is used"),
    "image-floating": Check("warning", "The image's tag can move"),
    "image-local": Check("warning", "The image is in no registry that the platform could pull from"),
    "no-baseline": Check("warning", "No solution is declared"),
    "no-starting-kit": Check("warning", "No starting kit is declared"),
    "hidden-column": Check("warning", "A hidden column can be read in the downloadable scores"),
    "label-leak": Check("warning", "The test labels are among what participants or their code receive"),
    "feature-leak": Check("warning", "One column of the test inputs predicts the labels"),
    "label-order": Check("warning", "The test labels follow the order of the rows or of the ids"),
    "train-test-overlap": Check("warning", "Rows, files or groups are in both the training and the test data"),
    "class-missing": Check("warning", "The test set lacks a class of the training data"),
    "test-inputs-exposed": Check("warning", "Participants can get at test inputs earlier or more fully than meant"),
    "test-inputs-unreachable": Check("warning", "Results are asked for, but the test inputs cannot be downloaded"),
    "relative-link": Check("warning", "A page or the detailed results point to a file that the site does not serve"),
    "phase-gap": Check("warning", "For over an hour between two phases, none is open"),
    "time-limit-default": Check("warning", "A phase is left at the default time limit, beside raised ones"),
    "several-tasks": Check("warning", "A phase has several tasks, which the site does not rank together"),
    "force-last-tasks": Check("warning", "Under `Force_Last`, the leaderboard shows only one of a phase's tasks"),
    "title-long": Check("warning", "The title is so long that unpacking may fail"),
    "storage-name": Check("warning", "A part's name holds the storage bucket's, so it cannot be fetched"),
    "zip-overwritten": Check("warning", "Zipping a folder on the site overwrites another part"),
    "refusal-unseen": Check("info", "Without detailed results, a participant may not learn why scoring failed"),
    "phase-ended": Check("warning", "A phase is already over"),
    "key-left-out": Check("warning", "A file of keys is present, such as `.env`; our zips leave it out"),
    "key-suspected": Check("warning", "A file that stays in the zip seems to hold a key or password"),
    "linked-folder": Check("warning", "A link leads to a folder outside the bundle, whose files are taken in"),
    "left-out": Check("info", "An environment, version control, a run or an unused link is left out of our zips"),
    "clutter": Check("info", "System or editor files are present; our zips leave them out"),
}

RUNTIME = {
    "plan": Check("error", "A line of the plan cannot be compiled"),
    "data": Check("error", "The plan's data cannot be had, read or split"),
    "run-failed": Check("error", "A solution or submission did not get its scores"),
    "score-column": Check("error", "A column got no finite number"),
    "notebook-failed": Check("error", "A notebook did not run to its end"),
    "nothing-to-run": Check("error", "There is no solution to prove the bundle with"),
    "guard": Check("error", "A repair would change behaviour, and was refused"),
    "own-code": Check("error", "The organiser's own metric, baseline or prepare script fails"),
    "data-doubt": Check("warning", "Something in the data may give labels away or mislead a baseline"),
    "plan-mismatch": Check("error", "A written bundle departs from its plan's data, metric or baseline"),
    "model-written": Check("warning", "A model wrote the bundle, so a person should read it"),
    "plan-not-interpreted": Check("warning", "Prose of the plan went into the pages only"),
    "plan-not-enforced": Check("warning", "The plan states a rule or phase that the bundle cannot enforce"),
    "expected-missed": Check("error", "An experiment of a batch missed its `expected` score"),
    "edits-set-aside": Check("warning", "`--force` made anew a bundle that had been edited by hand"),
    "public-labels": Check("warning", "The data set is public, so its test labels can be looked up"),
    "weak-baseline": Check("warning", "The baseline does not beat the trivial one, or a constant"),
    "perfect-baseline": Check("warning", "The baseline scores as well as the truth"),
    "precision-low": Check("warning", "The primary column's precision rounds real differences away"),
    "near-time-limit": Check("warning", "A solution uses over half of the time limit"),
    "step-crashed": Check("warning", "In `score`: ingestion or the submission crashed, yet scoring succeeded"),
    "error-swallowed": Check("warning", "A program printed a traceback or an error, and exited with status 0"),
    "command-ignored": Check("warning", "A submission has a command of its own, which today's worker does not run"),
    "output-replaced": Check("warning", "A submitted file was scored in place of ingestion's output"),
    "shipped-predictions": Check("warning", "Predictions shipped beside a crashing model get a score"),
    "old-worker-only": Check("warning", "A solution runs only on the worker of Codabench 1.25 and earlier"),
    "score-extra": Check("info", "The scorer writes a key that no column shows"),
    "score-varies": Check("warning", "A solution scored differently when run again"),
    "output-link": Check("warning", "A program wrote a link or special file, which was dropped"),
    "submission-wrapped": Check("warning", "The submission sits inside a wrapping folder"),
    "old-code": Check("info", "A submission that crashed is old code, which `reformat` may port"),
    "old-defaults": Check("warning", "A submission may be older than a library default that it relies on"),
    "port-unverified": Check("warning", "A port may have changed what the submission computes"),
    "submission-withheld": Check("warning", "A link or an off-limits file was left out of the submission"),
    "bad-submission-scored": Check("warning", "An empty, misnamed or NaN submission gets a score"),
    "invalid-value-scored": Check("warning", "Infinite, out-of-range or wrongly typed predictions get a score"),
    "order-matters": Check("warning", "The score depends on the order of rows with ids, or of a folder's listing"),
    "rows-unchecked": Check("warning", "Dropping or repeating rows, or unknown ids, costs nothing or gains"),
    "truth-not-first": Check("warning", "The truth gets no score, or other predictions rank as high"),
    "valid-submission-fails": Check("warning", "The scorer crashes on constant predictions"),
    "labels-in-output": Check("warning", "The scorer's log, output or detailed results give the labels away"),
    "page-review": Check("info", "A model's remark on the pages. It is advice, and never fails a run."),
    "task-unproven": Check("warning", "No solution ran on a task"),
    "no-notebook": Check("warning", "The bundle has no notebook to run"),
    "notebook-kernel": Check("info", "A notebook's own kernel was replaced by the image's Python"),
    "notebook-command": Check("warning", "A shell command in a notebook failed, and the notebook went on"),
    "notebook-exit": Check("warning", "A notebook exits before its last cell"),
    "notebook-submission": Check("error", "The scorer refuses the zip that a notebook writes (a warning in `check`)"),
    "detailed-results": Check("warning", "Detailed results are enabled, but the scorer writes no page"),
    "commit-message": Check("warning", "An experimenter's commit message is not in the required form"),
    "evaluator-lenient": Check("warning", "An evaluator accepts an empty, malformed or non-finite candidate"),
    "evaluator-order": Check("warning", "An evaluator's `is_better` is not a strict order"),
    "evaluator-exposed": Check("warning", "An evaluator shares a container with the code that it grades"),
    "initial-invalid": Check("warning", "A problem's initial solution is not valid"),
    "no-git": Check("warning", "An experiment's image has no git"),
    "no-gpu-driver": Check("warning", "GPUs are configured, but no driver answers"),
    "image-changed": Check("warning", "What passed is another image than the declared one"),
    "image-architecture": Check("warning", "The image is not for linux/amd64, which Codabench's workers are"),
    "image-user": Check("warning", "The image does not run as root, so it cannot write the worker's output folder"),
    "image-stale": Check("warning", "The image could not be pulled, so an older local copy ran"),
    "image-large": Check("warning", "The image is over 10 GB, and may fail to pull"),
}
LIVE = {
    "image-unpullable": Check("error", "In `publish`: the site's workers could not pull the image that was proven"),
    "site-unpacking": Check("error", "In `publish`: the site could not unpack the bundle"),
    "site-differs": Check("error", "In `publish`: the site holds something other than the bundle says"),
    "site-score": Check("error", "In `publish`: a solution fails on the site, or scores otherwise there"),
    "site-untested": Check("error", "In `publish`: a test was not made, or has not agreed yet"),
    "site-tests": Check("info", "In `publish`: test submissions are on the site, and count against your caps"),
    "site-keeps": Check("warning", "In `publish`: a page, logo, solution or file is left as the site has it"),
    "site-scores-stale": Check("warning", "In `publish`: entries keep the scores from before an update"),
    "site-namesake": Check("warning", "In `publish`: you have another competition with this title"),
    "site-exposes": Check("warning", "In `publish`: the site gives hidden data to anyone"),
    "bundle-remade": Check("info", "In `pull`: the competition has changed since its upload"),
    "entry-missing": Check("warning", "In `pull`: the site no longer has a submission's file"),
    "manifest-kept": Check("warning", "In `pull`: the manifest was edited, and is not written anew"),
    "entry-failed": Check("warning", "In `rank`: an entry got no score"),
    "entry-skipped": Check("warning", "In `rank`: a file is no submission, or cannot be read"),
    "entries-identical": Check("warning", "In `rank`: entries have the same code or predictions"),
    "no-intervals": Check("info", "In `rank`: the test set cannot be resampled"),
    "ranking-differs": Check("warning", "In `rank`: scores or ranks differ from the site's"),
}
CHECKS = STATIC | RUNTIME | LIVE


def finding(
    id: str, message: str, fix: str, file: str = "competition.yaml", line: int | None = None, *, soften: bool = False
) -> Finding:
    """Make a finding. `soften` turns an error into a warning where the evidence is not conclusive."""
    level = CHECKS[id].level
    severity: Severity = "warning" if soften else "error" if level == "rejected" else level
    return Finding(
        id=id, severity=severity, file=printable(file), line=line, message=printable(message), fix=printable(fix)
    )


def limit_finding(error: LimitExceeded) -> Finding:
    return finding("limit", error.cause, error.fix, error.file)


def rejects_upload(found: Finding) -> bool:
    return found.severity == "error" and CHECKS[found.id].level == "rejected"


def as_markdown(checks: dict[str, Check]) -> str:
    rows = [f"| `{id}` | {check.level} | {check.summary} |" for id, check in checks.items()]
    return "\n".join(["| Id | Level | Found when |", "|---|---|---|", *rows]) + "\n"


def as_text() -> str:
    groups = {"Static checks (validate)": STATIC, "Found by running": RUNTIME, "Publishing and ranking": LIVE}
    return "\n\n".join(
        "\n".join([title, *(f"  {id:26}{check.level:10}{check.summary}" for id, check in checks.items())])
        for title, checks in groups.items()
    )


def as_json() -> str:
    checks = [{"id": id, "static": id in STATIC, **check._asdict()} for id, check in CHECKS.items()]
    return json.dumps({"format": 1, "status": "pass", "error": None, "findings": [], "checks": checks}, indent=2)
