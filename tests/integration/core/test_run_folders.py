"""A run touches only what it wrote, returns no pass that has gone stale, and keeps its revisions small."""

import json
import os
import random
import shutil
import subprocess
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from experiments import idea, problem, solver
from helpers import CASES, COMMAND, MODEL, cli, eventually, ids, outcome, tiny_bundle, write
from run_folders import replace_keeping_size_and_time

from autocodabench.codabench.checks import schedule
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.runs.places import STEPS
from autocodabench.core.runs.records import OWNERSHIP
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.validate import validate
from flows.approach import approach
from flows.build import build
from flows.check import check
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")
PLAN = (CASES / "plans/tumours.md").read_bytes()
USERS_FILES = {"results.csv": "a,b", ".work/draft.txt": "x", "attempt_1/notes.txt": "x", "revisions/1/paper.tex": "x"}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def as_first_release(folder):
    for record in Path(folder).rglob(OWNERSHIP):
        record.unlink()
        shutil.rmtree(record.with_name(STEPS), ignore_errors=True)  # it kept none either


def test_build_refuses_to_write_over_another_plan():
    write(".", {"plan.md": PLAN, "q/specs/implementation_plan.md": "Mine."})
    with pytest.raises(InputError, match=r"specs/implementation_plan\.md"):
        build("plan.md", out="q")
    assert contents("q") == {"specs/implementation_plan.md": b"Mine."}


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("first_release", [False, True])
def test_files_made_after_an_errored_run_are_the_users(force, first_release):
    bundle = tiny_bundle()
    with pytest.raises(MachineError):
        check(str(bundle), out="here", image="absent/image:1")
    if first_release:
        as_first_release("here")
    write("here", USERS_FILES | {"bundles/mine/competition.yaml": "x"})
    before = contents("here")
    with pytest.raises(InputError, match="holds bundles, which"):
        check(str(bundle), out="here", image="absent/image:1", force=force)
    assert contents("here") == before
    shutil.move("here/bundles", "moved")
    with pytest.raises(MachineError):
        check(str(bundle), out="here", image="absent/image:1", force=force)
    assert {name: Path("here", name).read_text() for name in USERS_FILES} == USERS_FILES


def test_a_hand_edit_to_a_built_bundle_is_neither_ignored_nor_lost():
    folder = write("run", {"implementation_plan.md": PLAN})
    bundle = Path(build(str(folder)).bundle_dir)
    write(bundle, {"starting_kit/__pycache__/a.pyc": "x"})
    assert "Nothing has changed" in cli("build", folder).stderr
    write(bundle, {"pages/terms.md": "My terms."})
    done = cli("build", folder)
    assert done.returncode == 2 and "edited by hand (pages/terms.md)" in done.stderr
    assert f"autocodabench check {bundle} --out {folder}-edited" in done.stderr
    write(folder, {"implementation_plan.md": "# Other\n## Data\n`absent.csv`\n- Target: `y`\n## Metric\nAccuracy"})
    assert BuildRequest(plan=str(folder)).plan_file == folder / "implementation_plan.md"
    result = outcome(build, folder, force=True)
    assert "edits-set-aside" in ids(result, "warning") and "absent.csv" in result.error
    assert cli("clean", folder, "--yes").returncode == 0
    assert (folder / "revisions/1/bundles" / bundle.name / "pages/terms.md").read_text() == "My terms."


def test_a_first_release_folder_is_reused_and_its_hand_edits_are_seen():
    bundle = tiny_bundle(results=True)
    copy = Path(check(str(bundle)).bundle_dir)
    as_first_release("runs")
    write("runs/bundle", {"results.csv": "mine", "bundles/notes.txt": "mine"})
    assert "Nothing has changed" in cli("check", bundle).stderr
    write(copy, {"terms.md": "Edited."})
    with pytest.raises(InputError, match=r"edited by hand \(terms\.md\)"):
        check(str(bundle))
    assert zipfile.ZipFile(check(str(bundle), force=True).zip_path).read("terms.md") == b"Be fair."
    assert Path("runs/bundle/revisions/1/bundles/tiny/terms.md").read_text() == "Edited."
    assert [Path("runs/bundle", name).read_text() for name in ("results.csv", "bundles/notes.txt")] == ["mine"] * 2


def test_after_a_kill_only_the_runs_own_files_make_way():
    bundle = tiny_bundle({"solution/model.py": "import time; time.sleep(3)" + MODEL})
    with subprocess.Popen([*COMMAND, "check", bundle, "--out", "here"], stderr=subprocess.DEVNULL) as process:
        eventually(Path("here/run_logs/baseline").exists)
        process.kill()
    write("here", {"results.csv": "mine", "bundles/mine.txt": "mine"})
    assert check(str(bundle), out="here").status == "pass" and not Path("here/revisions").exists()
    assert [Path("here", name).read_text() for name in ("results.csv", "bundles/mine.txt")] == ["mine"] * 2


def test_a_submission_cannot_bring_its_own_finished_run():
    bundle = tiny_bundle(results=True)
    submission = write("s", {"predictions.txt": "0 1 1 0"})
    score(str(bundle), str(submission), out="s/runs/s")
    forged = json.loads(Path("s/runs/s/result.json").read_text()) | {"scores": {"accuracy": 1}}
    Path("s/runs/s/result.json").write_text(json.dumps(forged))
    shutil.copytree(submission.rename("sent"), submission)
    assert score(str(bundle), str(submission), out="s/runs/s").scores == {"accuracy": 0.75}


def test_a_phase_that_has_ended_is_warned_of_even_if_nothing_else_changed(monkeypatch):
    bundle = tiny_bundle(edit=lambda c: c["phases"][0].update(end="2999-01-01 00:00:00"), results=True)
    assert "phase-ended" not in ids(check(str(bundle))) | ids(validate(bundle))

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2999, 1, 2, tzinfo=tz)

    monkeypatch.setattr(schedule, "datetime", Later)
    assert "phase-ended" in ids(check(str(bundle)), "warning") & ids(validate(bundle), "warning")
    check(str(bundle))
    assert os.listdir("runs/bundle/revisions") == ["1"]


def test_an_edit_to_data_of_the_same_size_and_time_is_a_new_experiment():
    data = write("data", {"x.txt": "1"})
    arguments = {
        "solver": str(solver("score(int(open('/data/x.txt').read()))")),
        "data": str(data),
        "max_iterations": 1,
    }
    assert approach(str(problem()), str(idea()), "1m", **arguments).best["score"] == 1
    replace_keeping_size_and_time(data / "x.txt", "2")
    assert approach("problem", "idea.md", "1m", **arguments).best["score"] == 2


def test_a_damaged_result_is_made_again():
    bundle = tiny_bundle(results=True)
    record = Path(score(str(bundle), str(bundle / "solution")).run_dir, "result.json")
    for damage in ({"scores": "high"}, {"usage": 3, "docker_image": [], "status": {}}):
        record.write_text(json.dumps(json.loads(record.read_text()) | damage))
        assert score(str(bundle), str(bundle / "solution")).scores == {"accuracy": 0.75}


def bytes_on_disk(folder):
    return sum({path.stat().st_ino: path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()}.values())


@pytest.mark.parametrize("first_release", [False, True])
def test_revisions_share_files_and_clean_removes_only_ours(first_release):
    size = 2_000_000
    bundle = tiny_bundle({"reference/big.bin": random.Random(0).randbytes(size)}, results=True)
    for _ in range(3):
        result = check(str(bundle), force=True)
    assert bytes_on_disk("runs") < 4.2 * size
    assert Path(result.bundle_dir, "reference/big.bin").stat().st_nlink == 1
    if first_release:
        as_first_release("runs")
    mine = {"revisions/1/notes.txt": "mine", "revisions/7/paper.tex": "mine"}
    write("runs/bundle", mine)
    home = write("home", {"packages/requirements-0123/a.py": "x", "packages/mine.txt": "x", "server/prefect.db": "x"})
    env, before = os.environ | {"AUTOCODABENCH_HOME": str(home)}, contents(".")
    shown = json.loads(cli("clean", "--json", env=env).stdout)
    assert contents(".") == before and 2 * size < sum(each["bytes"] for each in shown["removable"]) < 2.2 * size
    assert "MB were freed" in cli("clean", "--yes", env=env).stdout
    assert {f"revisions/{name}" for name in contents("runs/bundle/revisions")} == set(mine)
    assert set(contents(home)) == {"packages/mine.txt", "server/prefect.db"}
    assert "Nothing has changed" in cli("check", bundle).stderr
