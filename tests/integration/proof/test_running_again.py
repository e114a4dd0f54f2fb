"""After an edit, only the steps that could see it run again."""

from pathlib import Path

import pytest
from helpers import CASES, SCORER, ids, notebook, outcome, tiny_bundle, write

from autocodabench.core.runs.cleaning import clean
from autocodabench.sandbox.docker.sandbox import DockerSandbox
from flows.build import build
from flows.check import check

pytestmark = pytest.mark.usefixtures("prefect_server")
ZIPS_THE_MODEL = "import zipfile\nwith zipfile.ZipFile('submission.zip', 'w') as made: made.write('model.py')"


@pytest.fixture
def started(monkeypatch):
    """Gives the script of each container that has started since it was last called."""
    programs, start = [], DockerSandbox.start

    def starting(sandbox, program, *listeners):
        programs.append(" ".join(program.command))
        return start(sandbox, program, *listeners)

    def since_last_asked():
        scripts = ("ingest.py", "score.py", "executor.py")
        names = [next((script for script in scripts if script in command), command) for command in programs]
        programs.clear()
        return sorted(names)

    monkeypatch.setattr(DockerSandbox, "start", starting)
    return since_last_asked


def reused(result):
    return {(each.proof, each.step): each.count for each in result.reused}


def test_a_check_runs_only_what_could_see_the_edit(started):
    model = (tiny_bundle() / "solution/model.py").read_text()
    bundle = tiny_bundle({"kit/model.py": model, "kit/README.ipynb": notebook(ZIPS_THE_MODEL)})
    everything = ["executor.py", "ingest.py", "ingest.py", "score.py", "score.py"]
    assert (outcome(check, bundle).reused, started()) == ([], everything)

    write(bundle, {"terms.md": "Be very fair."})
    result = outcome(check, bundle)
    assert (result.status, result.baseline_scores, result.cells_executed) == ("pass", {"accuracy": 0.75}, 1)
    assert (started(), sum(reused(result).values())) == ([], 5)
    assert "Notebook: 1 of 1" in Path(result.run_dir, "report.html").read_text()
    assert Path(result.logs_dir, "starting_kit/attempt_1/executed.ipynb").is_file()

    write(bundle, {"scoring/score.py": "raise SystemExit('a slip')"})
    slipped = outcome(check, bundle)
    assert "a slip" in slipped.error and reused(slipped)["baseline", "ingestion"] == 1 and "score.py" in started()
    write(bundle, {"scoring/score.py": SCORER.replace("a == b", "a != b")})
    assert (outcome(check, bundle).baseline_scores, started()) == ({"accuracy": 0.25}, ["score.py", "score.py"])

    write(bundle, {"kit/model.py": "raise ValueError('only in the kit')"})
    assert "notebook-submission" in ids(outcome(check, bundle)) and "executor.py" in started()

    write(bundle, {"kit/model.py": model})
    assert (outcome(check, bundle, force=True).reused, started()) == ([], everything)
    clean(Path("runs"), removing=True)
    write(bundle, {"terms.md": "Be fair."})
    assert (outcome(check, bundle).reused, started()) == ([], everything)


def test_a_failed_check_that_is_run_again_unchanged_reuses_nothing(started):
    bundle = tiny_bundle({"scoring/score.py": "print('no scores')"})
    first, ran = outcome(check, bundle), started()
    second = outcome(check, bundle)
    assert (first.status, second.status, second.reused, started()) == ("fail", "fail", [], ran)


def test_a_score_that_varies_is_still_seen_when_every_step_is_reused(audited, started):
    scorer = SCORER.replace("/ len(truth)}", "/ len(truth) + __import__('random').random() / 100}")
    bundle = tiny_bundle({"scoring/score.py": scorer})
    first = outcome(check, bundle)
    assert "score-varies" in ids(first) and started()
    write(bundle, {"terms.md": "Be very fair."})
    second = outcome(check, bundle)
    assert (started(), ids(second), second.baseline_scores) == ([], ids(first), first.baseline_scores)
    assert [each.outcome for each in second.probes] == [each.outcome for each in first.probes]


def test_a_build_after_an_edit_to_a_date_and_a_cap_starts_no_container(started):
    text = (CASES / "plans/tumours.md").read_text()
    plan = write(".", {"plan.md": text}) / "plan.md"
    first = outcome(build, plan)
    assert started()
    plan.write_text(text.replace("2027-05-16", "2027-05-20").replace("5 per day", "7 per day"))
    second = outcome(build, plan)
    assert (second.status, started(), second.runs) == ("pass", [], first.runs)
    assert (second.phases[0].max_submissions_per_day, second.phases[1].end[:10]) == (7, "2027-05-20")
    assert reused(second)["data", "split"] == 1 and second.zip_sha256 != first.zip_sha256
