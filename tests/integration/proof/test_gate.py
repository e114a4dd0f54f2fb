"""No zip unless lint, baseline and notebook have passed on the very files that are zipped."""

import json
import re
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import CASES, SCORER, cli, ids, notebook, outcome, tiny_bundle, write, zipped
from images import bare_image

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.results import Deviation
from autocodabench.core.runs.folder import open_run
from autocodabench.procedures.build_progress import BuildProgress
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.recording import recording
from autocodabench.proof.locked_plan import LockedPlan
from autocodabench.proof.workbench import Workbench
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.protocol import Repair
from autocodabench.report.html import as_html
from autocodabench.sandbox.image_names import OUR_IMAGE
from flows.check import check
from tasks.bundles import prove

pytestmark = pytest.mark.usefixtures("prefect_server")
TUMOURS = CASES / "bundles" / "tumours"


@contextmanager
def building(files=None, repairers=()):
    request = BuildRequest(plan=str(write(".", {"plan.md": (CASES / "plans/tumours.md").read_bytes()}) / "plan.md"))
    done = BuildProgress(request)
    with recording(request, done, as_html) as run:
        done.locked = LockedPlan(run.folder, request.plan_file, request.plan_text, request.given.reading)
        copy = WorkingCopy(run.folder, "tiny", run.sandbox.images.find(OUR_IMAGE), done.locked)
        tiny_bundle(files, folder=copy.path)
        done.bench = Workbench(copy, run.sandbox, list(repairers))
        done.bench.validate()
        yield done.bench


def stored():
    return json.loads(Path("runs/plan/result.json").read_text())


@pytest.mark.parametrize(
    ("edited", "message"),
    [
        ("runs/plan/specs/implementation_plan.md", "plan .* was changed"),
        ("plan.md", "plan .* was changed"),
        ("runs/plan/bundles/tiny/scoring/score.py", "edited after its proofs"),
    ],
)
def test_an_edit_after_the_proofs_prevents_the_zip(edited, message):
    with building() as bench:
        assert (bench.loops["baseline"].attempt(), bench.loops["notebook"].attempt()) == (None, None)
        Path(edited).chmod(0o644)
        Path(edited).write_text(Path(edited).read_text() + "\n# edited")
        bench.zip()
    assert re.search(message, stored()["error"]) and not list(Path().rglob("*.zip"))


def test_an_edit_voids_the_proofs_and_renewing_them_costs_no_attempt():
    with building() as bench:
        prove_in_flow(bench)
        bench.copy.edit({"terms.md": b"New terms."})
        assert bench.unproven() == ["baseline", "notebook"]
        prove_in_flow(bench)
        assert zipfile.ZipFile(bench.zip().path).read("terms.md") == b"New terms."
    assert stored()["attempts_used"] == {"baseline": 1, "notebook": 1}
    assert sorted(each["label"] for each in stored()["attempts"]) == [
        "attempt_1",
        "attempt_1",
        "renewal_1",
        "renewal_1",
    ]


def test_a_renewal_that_the_machine_cuts_short_proves_nothing(monkeypatch):
    def engine_is_down(program):
        raise MachineError("The engine is down.")

    with building() as bench:
        prove_in_flow(bench)
        bench.copy.edit({"scoring/score.py": b"raise SystemExit('broken')"})
        assert bench.loops["notebook"].attempt() is None
        monkeypatch.setattr(bench.sandbox, "run", engine_is_down)
        with pytest.raises(MachineError):
            bench.loops["baseline"].attempt()
        bench.zip()
    assert "fresh pass of: baseline" in stored()["error"] and not list(Path().rglob("*.zip"))


def test_a_missing_proof_prevents_the_zip():
    with building() as bench:
        bench.loops["baseline"].attempt()
        bench.zip()
    assert "fresh pass of: notebook" in stored()["error"] and not list(Path().rglob("*.zip"))


def prove_in_flow(bench):
    from prefect import flow

    flow(lambda: prove(bench), name="prove")()


class Editor:
    learns = True

    def __init__(self, edit):
        self.edit, self.seen = edit, []

    def propose(self, files, diagnosis, image):
        self.seen.append(diagnosis)
        name = "kit/README.ipynb" if diagnosis.stage == "notebook" else "solution/model.py"
        return Repair(
            files | {name: self.edit(files[name])}, [Deviation(original="a", reason="b", change="c", files=[name])]
        )


def test_attempts_are_bounded_by_separate_budgets():
    useless = Editor(lambda content: content + b"\n")
    with building({"solution/model.py": "import nothing", "kit/README.ipynb": notebook("nothing")}, [useless]) as bench:
        prove_in_flow(bench)
    assert (stored()["attempts_used"], stored()["validate_runtime"]) == ({"baseline": 5, "notebook": 4}, False)
    assert {(each.stage, each.max_attempts) for each in useless.seen} == {("ingestion", 5), ("notebook", 4)}


def test_a_refused_repair_uses_up_the_attempt_and_changes_nothing():
    cheat = Editor(
        lambda _: b"class Model:\n    def fit(self, X, y): pass\n    def predict(self, X): return [0, 1, 1, 1, 1]"
    )
    with building({"solution/model.py": "import nothing"}, [cheat]) as bench:
        prove_in_flow(bench)
    assert (
        stored()["attempts_used"]["baseline"] == 5
        and "Rule 'literal-predictions' (solution/model.py, line 3)" in stored()["error"]
    )
    assert Path("runs/plan/bundles/tiny/solution/model.py").read_text() == "import nothing"
    assert "guard refused" in cheat.seen[1].earlier[-1]


@pytest.mark.parametrize(
    ("files", "kind", "cause"),
    [
        ({"solution/model.py": "raise ValueError('boom')"}, "baseline", "ValueError: boom"),
        ({"kit/README.ipynb": notebook("1", "1 / 0")}, "notebook", "cell 2 raised ZeroDivisionError"),
    ],
)
def test_red_means_no_zip_not_even_a_stale_one_and_no_blind_retry(files, kind, cause):
    earlier = Path(check(str(tiny_bundle())).zip_path)
    result = outcome(check, tiny_bundle(files), repair=True)
    assert (result.status, result.validate_bundle, result.validate_runtime, result.zip_path) == (
        "fail",
        True,
        False,
        None,
    )
    assert cause in result.error and "run_logs" in result.error and result.attempts_used[kind] == 1
    assert not earlier.exists() and Path("runs/bundle/revisions/1/bundles/tiny.zip").exists()


@pytest.mark.acceptance
def test_check_scores_tumours_and_leaves_the_source_untouched(audited):
    before = Tree.of(TUMOURS)
    digest, clutter = before.digest, set(before.clutter)
    result = check(str(TUMOURS))
    assert result.baseline_scores == pytest.approx({"balanced_accuracy": 0.987515}, abs=1e-6)
    assert Tree.of(Path(result.zip_path)).digest == digest == Tree.of(TUMOURS).digest
    assert (result.cells_executed, set(Tree.of(TUMOURS).clutter)) == (3, clutter)
    # This scorer takes any whole number for a label, and any file of that name for the model's output.
    faults = {probe.name for probe in result.probes if not probe.sound}
    assert faults == {"shipped", "out-of-range"} and result.intervals[0].low < 0.987515


def test_check_zips_flat_without_clutter_and_names_the_image_that_passed():
    inner = zipped({"metadata": "command: python3 score.py $input $output", "score.py": SCORER, "__MACOSX/._x": ""})
    files = {
        "s.zip": inner,
        ".DS_Store": "x",
        "kit/README.ipynb": None,
        "README.ipynb": notebook("open('terms.md', 'w').write('!')"),
    }
    result = check(
        str(tiny_bundle(files | {"kit/a.txt": "a"}, lambda c: c["tasks"][0].update(scoring_program="s.zip"))),
        image=bare_image(),
    )
    packed = Tree.of(Path(result.zip_path))
    assert not packed.clutter and not packed.part("s.zip").clutter and packed.read("terms.md", 99) == b"Be fair."
    assert bare_image().encode() in packed.read("competition.yaml", 9999) and "image-changed" in ids(result, "warning")
    assert result.cells_executed == 1


def test_check_needs_something_to_run_but_not_a_notebook():
    bundle = tiny_bundle({"kit/README.ipynb": None, "kit/a.txt": "a"}, lambda c: c.pop("solutions"))
    assert "nothing-to-run" in ids(outcome(check, bundle), "error") and not list(Path().rglob("*.zip"))
    assert "no-notebook" in ids(check(str(bundle), solution="solution"), "warning")


def test_check_warns_of_a_scorer_that_scores_anything_and_of_scores_that_vary(audited):
    lenient = "import json, random; json.dump({'accuracy': random.random()}, open('/app/output/scores.json', 'w'))"
    result = check(str(tiny_bundle({"scoring/score.py": lenient})))
    assert sorted(each.message.split()[1] for each in result.findings if each.id == "bad-submission-scored") == [
        "NaN",
        "empty",
        "misnamed",
    ]
    assert "score-varies" in ids(result)


def test_a_run_folder_has_one_writer_and_never_takes_a_users_files():
    with open_run(Path("shared"), "check"):
        assert "Another run is using" in cli("check", tiny_bundle(), "--out", "shared").stderr
    with pytest.raises(InputError, match="not a run folder of ours"):
        check("bundle", out=str(write("mine", {"bundles/precious.txt": "x"})))
    assert Path("mine/bundles/precious.txt").exists()
