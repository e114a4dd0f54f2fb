"""From a plan to a zip, on real containers."""

import json
import os
import re
import zipfile
from pathlib import Path

import pytest
import yaml
from builds import EXPECTED, PENGUINS, PLANS, all_but_prose, scores
from helpers import cli, ids, outcome, write
from images import PY312_PINS, look_alike

from autocodabench.compiler.assets import draw_logo
from autocodabench.procedures.validate import validate
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program
from flows.build import build
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")


def plan(task, data, metric, baseline):
    text = f"# Demo\n## Task\n{task}\n## Data\n{data}\n## Metric\n{metric}\n## Baseline\n{baseline}\n"
    return write(".", {"plan.md": text}) / "plan.md"


def in_plain_python(sandbox, code):
    done = sandbox.run(Program(OUR_IMAGE, [*PYTHON, "-c", code], [Mount(Path.cwd(), "/here")], "/here"))
    assert done.ok, done.stderr
    return [float(word) for word in done.stdout.split()]


def test_tumours_builds_to_the_same_bytes_twice_and_is_not_built_a_third_time():
    done = cli("build", PLANS / "tumours.md", "--json")
    first = json.loads(done.stdout)
    assert done.returncode == 0 and first == json.loads(Path("runs/tumours/result.json").read_text())
    assert "Baseline: attempt 1" in done.stderr and "Follow it at http://127.0.0.1" in done.stderr
    assert [run["scores"]["balanced_accuracy"] for run in first["runs"]] == pytest.approx([0.987515, 0.5], abs=1e-6)
    assert (first["deviations"], first["attempts_used"], first["validate_runtime"]) == (
        [],
        {"baseline": 1, "notebook": 1},
        True,
    )
    assert json.loads(Path("runs/tumours/events.jsonl").read_text().splitlines()[0])["payload"] == {"stage": "8.bundle"}
    assert not Path("runs/tumours/specs/implementation_plan.md").stat().st_mode & 0o222
    second = build(str(PLANS / "tumours.md"), out="second")
    assert Path(second.zip_path).read_bytes() == Path(first["zip_path"]).read_bytes()
    assert "Understood from tumours.md" in done.stderr and first["spec"]["image"] == first["docker_image"]
    assert "label-leak" not in ids(validate(Path(second.zip_path)))
    assert "'2027-05-01 23:59:59'" in zipfile.ZipFile(second.zip_path).read("competition.yaml").decode()
    assert (
        "Nothing has changed" in cli("build", PLANS / "tumours.md").stderr
        and not Path("runs/tumours/revisions").exists()
    )


@pytest.mark.acceptance
def test_triage_builds_unedited_and_its_stored_spec_alone_builds_the_same():
    first = build(str(PLANS / "triage.md"))
    assert scores(first, "baseline") == pytest.approx(EXPECTED["triage.md"]["baseline"], abs=1e-5)
    assert "569 rows" in next(each.text for each in first.understood if each.topic == "Data")
    feedback_file = Path(first.bundle_dir, "solutions/baseline_feedback")
    assert "Are these this phase's predictions?" in outcome(score, first.zip_path, feedback_file, task="1").error
    before, stored = all_but_prose(first), Path(first.spec_path).read_text()
    again = build(first.spec_path)
    assert (again.run_dir, again.spec_path) == (first.run_dir, first.spec_path)
    assert all_but_prose(again) == before and Path(first.spec_path).read_text() == stored


def test_questions_leave_a_draft_and_a_wrong_name_costs_no_attempt():
    asking = outcome(
        build, plan("Classification.", "- Source: `load_iris()`", "We rank by zest.", ""), image="no/such:1"
    )
    assert (asking.status, asking.zip_path, asking.docker_image) == ("fail", None, None)
    assert [each.line for each in asking.questions] == [7] and f"build {asking.spec_path}" in asking.error
    draft = Path(asking.spec_path)
    assert "# QUESTION" in draft.read_text()
    answers = "metrics: [{call: 'sklearn.metrics.acuracy_score(y_true, y_pred)', better: higher}]\n"
    answers += "baseline: {call: LogisticRegresion()}\n"
    answered = draft.read_text() + answers
    draft.write_text(answered)
    wrong = outcome(build, asking.run_dir, image=OUR_IMAGE)
    last = answered.count("\n")
    assert [(each.line, each.fix) for each in wrong.findings if each.severity == "error"] == [
        (last - 1, "Did you mean sklearn.metrics.accuracy_score?"),
        (last, "Did you mean sklearn.linear_model.LogisticRegression?"),
    ]
    assert wrong.attempts == [] and draft.read_text() == answered


def test_strict_stops_on_a_sentence_that_was_not_interpreted():
    data = "- Source: `load_iris()`\n- Split: 30% test, stratified, seed 1\n- The meadow was lovely."
    result = outcome(build, plan("Classification.", data, "Accuracy", ""), strict=True)
    assert "--strict" in result.error and "plan-not-interpreted" in ids(result, "warning")
    assert [each.quote for each in result.unread] == ["The meadow was lovely."] and result.docker_image is None


@pytest.mark.acceptance
def test_no_shipped_file_counts_as_the_models_output_on_either_worker():
    built = build(str(PLANS / "tumours.md"))
    bundle = Path(built.bundle_dir)
    labels = (bundle / "reference_data/y_test.csv").read_text().partition("\n")[2]
    shipped = {"predictions.txt": labels, "_predictions.txt": labels}
    honest = write("honest", shipped | {"model.py": (bundle / "solutions/baseline/model.py").read_text()})
    crashing = write("crashing", shipped | {"model.py": "raise SystemExit(0)"})
    for worker in ("1.27", "1.25"):
        result = score(built.zip_path, str(honest), worker=worker)
        assert result.scores == built.baseline_scores and "output-replaced" not in ids(result)
        assert "your model wrote no predictions" in outcome(score, built.zip_path, crashing, worker=worker).error


@pytest.mark.acceptance
def test_diabetes_is_ported_and_its_scorer_refuses_bad_predictions():
    result = build(str(PLANS / "diabetes.md"))
    assert scores(result, "baseline") + scores(result, "trivial") == pytest.approx([53.736640, 77.208075], abs=1e-5)
    assert len(result.deviations) == 1 and result.columns[0].sorting == "asc"
    updated = Path("runs/diabetes/specs/updated_implementation_plan.md").read_text()
    assert all(
        part in updated.partition("## Deviations")[2]
        for part in ("squared=False", "unexpected keyword", "root_mean_squared_error")
    )
    good = Path(result.bundle_dir, "solutions/baseline/predictions.txt").read_text()
    for files, message in [
        ({"answers.txt": good}, "predictions.txt must be at the top of your zip. Found: answers.txt"),
        ({"predictions.txt": good.partition("\n")[2]}, "expected 111 predictions"),
        ({"predictions.txt": "nan\n" + good.partition("\n")[2]}, "prediction 1 is nan"),
        ({"predictions.txt": "1e300\n" + good.partition("\n")[2]}, "out of range"),
    ]:
        assert message in outcome(score, result.zip_path, write(f"bad{len(message)}", files)).error


@pytest.mark.acceptance
def test_penguins_has_a_test_set_for_each_phase_and_takes_the_organisers_assets():
    assets = write(
        "assets", {"Logo.PNG": draw_logo("ours"), "terms.md": "Our térms".encode("cp1252"), "prizes.md": "A fish."}
    )
    result = build(str(PLANS / "penguins.md"), data=str(PENGUINS), assets=str(assets))
    assert scores(result, "baseline") == pytest.approx(EXPECTED["penguins.md"]["baseline"], abs=1e-5)
    assert len(result.deviations) == 1 and not ids(result) & {"label-leak", "same-test-set"}
    assert [(phase.max_submissions_per_day, phase.start[:10]) for phase in result.phases] == [
        (5, "2027-02-01"),
        (1, "2027-04-01"),
    ]
    bundle = zipfile.ZipFile(result.zip_path)
    assert (bundle.read("logo.png"), bundle.read("pages/terms.md").decode()) == (draw_logo("ours"), "Our térms")
    assert [page["title"] for page in yaml.safe_load(bundle.read("competition.yaml"))["pages"]][-1] == "Prizes"
    labels = bundle.read("reference_data_final/y_test.csv").split()[1:]
    assert sum(a != b for a, b in zip(labels, labels[1:], strict=False)) > 20, "the row order gives the labels away"  # noqa: RUF007


def test_probabilities_on_a_grouped_table_with_hostile_text(sandbox):
    name = 'a"); import os #<b>'
    rows = [
        f"{n % 17};{n * 7 % 23},5;{['x', 'y', ''][n % 3]};{'yes' if n * 7 % 23 + n % 5 > 12 else 'no'}"
        for n in range(300)
    ]
    write(".", {"t.csv": "\n".join(['site;"a""); import os #<b>";kind;sick', *rows])})
    source = (
        "- Source: `t.csv`\n- Target: `sick`\n- Split: grouped by `site`, 30% test, seed 4\n- Note:"
        " <script>alert(1)</script> [x](javascript:alert(1))"
    )
    result = build(
        str(
            plan(
                "Binary classification. Result submission.",
                source,
                "ROC AUC. We also report F1.",
                "`LogisticRegression(C=0.5)`",
            )
        )
    )
    expected = in_plain_python(
        sandbox,
        "import pandas as pd; from sklearn import linear_model as l, metrics as m, model_selection as s\nt ="
        " pd.read_csv('t.csv', sep=';', decimal=','); a, b = next(s.GroupShuffleSplit(1, test_size=.3,"
        " random_state=4).split(t, groups=t.site))\nt['kind'] = t.kind.fillna(t.kind[a].mode()[0]); X ="
        " pd.get_dummies(t.iloc[:, 1:3]); f = l.LogisticRegression(C=.5).fit(X.iloc[a],"
        " t.sick[a])\nprint(m.roc_auc_score(t.sick[b], f.predict_proba(X.iloc[b])[:, 1]), m.f1_score(t.sick[b],"
        " f.predict(X.iloc[b]), pos_label='yes'))",
    )
    assert list(result.baseline_scores.values()) == pytest.approx(expected, abs=1e-6)
    assert "Positive class: yes." in result.defaults
    page = Path(result.bundle_dir, "pages/data.md").read_text()
    assert "&lt;script&gt;" in page and not re.search(r"<\w|\]\(javascript", page)
    assert Path(result.bundle_dir, "public_data/X_test.csv").read_text().startswith('"' + name.replace('"', '""'))


def test_a_generator_stays_secret_and_an_unseeded_baseline_gets_a_seed(sandbox):
    call = "make_classification(n_samples=200, n_informative=5, n_classes=3, random_state=31337)"
    result = build(
        str(
            plan(
                "Code submission.",
                f"Synthetic data from `{call}`. Split 75/25 with seed 8675.",
                "Log loss.",
                "A random forest with 5 trees.",
            )
        )
    )
    expected = in_plain_python(
        sandbox,
        "from sklearn import datasets as d, ensemble as e, metrics as m, model_selection as s\nA, B, a, b ="
        f" s.train_test_split(*d.{call}, test_size=.25, random_state=8675)\nprint(m.log_loss(b,"
        " e.RandomForestClassifier(5, random_state=0).fit(A, a).predict_proba(B)))",
    )
    assert [result.baseline_scores["log_loss"]] == pytest.approx(expected, abs=1e-6)
    text = "".join(
        path.read_text() for pattern in ("*.md", "*.py", "*.ipynb") for path in Path(result.bundle_dir).rglob(pattern)
    )
    assert not re.search("31337|8675|make_classification", text)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("data-not-available.md", "admissions_2026.csv is not in"), ("free-form.md", "interactive ingestion")],
)
def test_what_cannot_be_built_fails_with_its_cause(name, cause):
    done = cli("build", PLANS / name, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["zip_path"]) == (1, "fail", None)
    assert (
        cause in json.dumps(result["findings"]) and not list(Path().rglob("*.zip")) and "Traceback" not in done.stderr
    )


def test_a_count_that_the_data_belies_stops_the_build():
    result = outcome(build, plan("", "- Source: `load_iris()`, 100 rows", "Accuracy", ""))
    assert "counts 100 rows, but the data has 150" in result.error


def test_without_docker_the_exit_status_is_3_and_doctor_says_what_to_do(tmp_path):
    env = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    built, examined = cli("build", PLANS / "tumours.md", env=env), cli("doctor", env=env)
    assert (built.returncode, examined.returncode) == (3, 3)
    assert "No Docker engine answers" in built.stderr and "make setup" in examined.stdout
    assert cli("doctor").returncode == 0


@pytest.mark.parametrize("content", [None, b"\x89PNG\0\0\1\2\3" * 9, b"Just some words."])
def test_what_is_no_plan_is_a_usage_error(content):
    done = cli("build", write(".", {"p.md": content}) / "p.md")
    assert done.returncode == 2 and "p.md" in done.stderr and not Path("runs").exists()


@pytest.mark.acceptance
def test_a_run_folder_with_a_plan_builds_without_matplotlib_or_ipython():
    folder = write("run", {"implementation_plan.md": (PLANS / "diabetes.md").read_bytes()})
    result = build(str(folder), image=look_alike("3.11", PY312_PINS))
    assert (result.deviations, Path(result.zip_path).parent) == ([], folder / "bundles")
    assert scores(result, "baseline") == pytest.approx([53.736640], abs=1e-4)
    assert result.attempts_used == {"baseline": 1, "notebook": 1}
    assert "image/svg+xml" in (folder / "run_logs/starting_kit/attempt_1/executed.ipynb").read_text()
