"""A step is reused exactly when its container would see the same. This sandbox only notes what it is shown."""

import json
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from helpers import tiny_bundle, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.reading import read_bundle
from autocodabench.codabench.releases import CURRENT, OLD
from autocodabench.codabench.worker import Worker
from autocodabench.core.files import hash_values
from autocodabench.sandbox.outcome import Limits, Outcome
from autocodabench.sandbox.protocol import Mount, Program
from autocodabench.sandbox.reuse.steps import Reuse
from autocodabench.sandbox.reuse.store import StepStore

LIMITS = Limits(2**30, 100)
PARTS = ["ingestion", "input", "solution", "scoring", "reference", "kit", "pages"]


@dataclass
class Witness:
    """What it writes depends on all that it is shown."""

    limits: Limits = LIMITS
    ending: str = "exited"
    exit_code: int = 0
    act: object = None
    shown: list = field(default_factory=list)

    def run(self, program):
        files = {
            f"{mount.target}/{path.relative_to(mount.source)}": path.is_file() and path.read_bytes().hex()
            for mount in program.mounts
            for path in mount.source.rglob("*")
        }
        view = hash_values(files, program.image, program.command, program.env, repr(self.limits))
        self.shown.append(view)
        (output,) = [mount.source for mount in program.mounts if mount.target == "/app/output"]
        (output / "scores.json").write_text(json.dumps({"accuracy": int(view[:8], 16)}))
        if self.act:
            self.act(output)
        return Outcome(self.ending, self.exit_code, 2.0, view, "", program.seconds, self.limits)


def scored_with(store, bundle, sandbox, image="one", env=None, release=CURRENT):
    tree = Tree.of(bundle)
    assert tree.digest  # as a snapshot has it, so that its parts take over its hashes
    competition = read_bundle(tree).competition
    reuse = Reuse(store and StepStore(store, "an engine"), "baseline")
    worker = Worker(sandbox, image, tree, competition, bundle.parent, env or {}, release, reuse=reuse)
    return worker.prove(competition.tasks[0], tree.part("solution"), bundle.parent / "logs").scores


def edit(bundle, part, how, name, content):
    folder = bundle / part
    folder.mkdir(exist_ok=True)
    files = sorted(path for path in folder.glob("*.*") if path.is_file() and path.name != "metadata.yaml")
    if how == "add":
        write(folder, {name: content})
    elif how == "add a folder":
        (folder / "empty").mkdir(exist_ok=True)
    elif how == "add a zip":
        write(folder, {"inner.zip": zipped({name: content})})
    elif files and how == "change":
        files[0].write_bytes(content + files[0].read_bytes()[len(content) :])  # mostly of the same size
    elif files and how == "rename":
        files[0].rename(folder / "renamed.txt")
    elif files and how == "remove":
        files[0].unlink()


EDITS = st.tuples(
    st.sampled_from(PARTS),
    st.sampled_from(["add", "add a folder", "add a zip", "change", "rename", "remove"]),
    st.sampled_from(["a.txt", "deep/er/b.txt", ".hidden", ".DS_Store", "__pycache__/c.pyc"]),
    st.binary(max_size=3),
)
CONDITIONS = st.sampled_from([{}, {}, {}, {"image": "two"}, {"env": {"A": "1"}}])
CHANGED_LIMITS = st.sampled_from([{}, {}, {}, {}, {"memory": 2**29}, {"processes": 5}, {"gpus": (0,)}])


@settings(max_examples=60)
@given(st.lists(EDITS, max_size=2), st.sampled_from([CURRENT, OLD]), CONDITIONS, CHANGED_LIMITS)
def test_any_edit_that_a_step_could_see_voids_it_and_no_other_does(edits, release, conditions, limits):
    folder = Path(tempfile.mkdtemp(dir=".")).absolute()
    bundle, first = tiny_bundle(folder=folder / "bundle"), Witness()
    scored_with(folder / "steps", bundle, first, release=release)
    for each in edits:
        edit(bundle, *each)
    afresh, again = Witness(replace(LIMITS, **limits)), Witness(replace(LIMITS, **limits))
    expected = scored_with(None, bundle, afresh, release=release, **conditions)
    assert scored_with(folder / "steps", bundle, again, release=release, **conditions) == expected != {}
    assert again.shown == [view for view in afresh.shown if view not in first.shown]
    shutil.rmtree(folder)


def test_another_worker_or_time_limit_voids_both_steps():
    steps, bundle, sandbox = Path("steps"), tiny_bundle(), Witness()
    scored_with(steps, bundle, sandbox)
    scored_with(steps, bundle, sandbox, release=OLD)
    longer = tiny_bundle(edit=lambda competition: competition["phases"][0].update(execution_time_limit=61))
    scored_with(steps, longer, sandbox)
    assert len(sandbox.shown) == 6


def runs_of(sandbox, times=1, seconds=60, **options):
    """How often a new run's steps really ran."""
    reuse, before = Reuse(StepStore(Path("steps"), "an engine")), len(sandbox.shown)
    for _ in range(times):
        output = Path(tempfile.mkdtemp(dir="."))
        program = Program("image", ["go"], [Mount(output, "/app/output", "rw")], seconds=seconds)
        reuse.run(sandbox, program, "scoring", [output], conditions="the same", **options)
        assert (output / "scores.json").is_file()
    return len(sandbox.shown) - before


def test_one_run_never_stands_for_two():
    sandbox = Witness()
    assert [runs_of(sandbox, times) for times in (2, 2, 3, 1)] == [2, 0, 1, 0]


def test_a_step_that_took_longer_than_it_now_may_runs_again():
    sandbox = Witness()
    assert [runs_of(sandbox, seconds=seconds) for seconds in (60, 3, 1)] == [1, 0, 1]


def test_a_failure_is_reused_only_where_it_is_expected():
    sandbox = Witness(exit_code=1)
    assert [runs_of(sandbox), runs_of(sandbox), runs_of(sandbox, failure_too=True)] == [1, 1, 0]


@pytest.mark.parametrize(
    "sandbox",
    [
        Witness(replace(LIMITS, network=True)),
        Witness(ending="timeout"),
        Witness(ending="out-of-memory"),
        Witness(exit_code=137),
        Witness(act=lambda output: (output / "link").symlink_to("scores.json")),
        Witness(act=lambda output: (output / "scores.json").chmod(0o4755)),
        Witness(act=lambda output: (output / "large").write_bytes(b"0" * 20_000)),
    ],
    ids=["network", "timeout", "memory", "killed", "link", "setuid", "large"],
)
def test_what_cannot_be_kept_exactly_always_runs(sandbox, monkeypatch):
    monkeypatch.setattr("autocodabench.sandbox.reuse.store.MAX_BYTES", 10_000)
    assert [runs_of(sandbox, failure_too=True) for _ in range(2)] == [1, 1]


@pytest.mark.parametrize("file", ["step.json", "0/scores.json"])
def test_a_damaged_step_runs_again(file):
    sandbox = Witness()
    runs_of(sandbox)
    next(Path("steps").glob(f"*/{file}")).write_text('{"format": 1}')
    assert [runs_of(sandbox), runs_of(sandbox)] == [1, 0]


def test_steps_that_came_with_someone_elses_folder_are_not_believed(monkeypatch):
    sandbox = Witness()
    runs_of(sandbox)
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(Path("another-home").absolute()))
    assert runs_of(sandbox) == 1


def test_nothing_is_cleared_behind_a_link():
    mine = write("mine", {"thesis.txt": "My only copy."})
    Path("steps").symlink_to(mine)
    StepStore(Path("steps"), "an engine").drop_unused()
    assert (mine / "thesis.txt").is_file()
