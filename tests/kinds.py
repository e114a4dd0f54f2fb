"""The conformance suite of a kind of task: build its example once, then send every submission to the built scorer."""

import csv
import html
import io
import json
import math
import re
import shutil
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

import pytest
from helpers import ids, write
from PIL import Image

from autocodabench.procedures.starters import write_example
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.protocol import Mount, Program

OUTDATED = r"(?:Deprecation|Future)Warning.{0,200}|\w+Warning: .{0,200}deprecated.{0,100}"


def example_spec(name, submission):
    spec = write_example(name, None)[0]
    text, count = re.subn(r"(?m)^submission: .*", f"submission: {submission}", spec.read_text())
    assert count == 1
    spec.write_text(text)
    return str(spec)


def check_conformance(built, sandbox, subtests):
    trial = Trial(built, sandbox)
    for check in CHECKS:
        with subtests.test(check.__name__):
            check(trial)


# The forms of a submission. Predictions are a list of pairs: an id and its value.


def rows_in(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


class Form:
    """`file` is the name that the scorer looks for."""

    def __init__(self, file):
        self.file = file

    def shuffled(self, values):
        return Random(0).sample(values, len(values))

    def misnamed(self, predictions):
        return {f"answers{Path(self.file).suffix}": self.files(predictions)[self.file]}

    def place_of(self, id, line):
        """How a refusal names a value that is no number."""
        return id


class Table(Form):
    """A value is the cells after the id."""

    def __init__(self, file, columns, classes):
        super().__init__(file)
        self.columns, self.classes = columns, classes
        self.nan = ["NaN"] * len(columns)

    def truth(self, cells, reference):
        return [str(int(label == cells[0])) for label in self.classes] if self.classes else cells

    def files(self, predictions):
        return self._saved(self._rows(predictions))

    def other_saves(self, predictions):
        rows = self._rows(predictions)
        with_commas = [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
        indexed = [[index, *row] for index, row in zip(["", *range(len(predictions))], rows, strict=True)]
        return {
            "BOM": self._saved(rows, "utf-8-sig"),
            "CRLF": self._saved(rows, lineterminator="\r\n"),
            "semicolons": self._saved(rows, delimiter=";"),
            "decimal commas": self._saved(with_commas, delimiter=";"),
            "index": self._saved(indexed),
            "columns reversed": self._saved([row[::-1] for row in rows]),
            "all at once": self._saved(
                indexed, "utf-8-sig", delimiter=";", lineterminator="\r\n", quoting=csv.QUOTE_ALL
            ),
        }

    def _rows(self, predictions):
        return [["id", *self.columns], *([id, *cells] for id, cells in predictions)]

    def _saved(self, rows, encoding="utf-8", **dialect):
        text = io.StringIO()
        csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
        return {self.file: text.getvalue().encode(encoding)}


class JsonLines(Form):
    nan = math.nan

    def truth(self, cells, reference):
        return json.loads(cells[0])

    def shuffled(self, values):
        """Lists keep their lengths, which a scorer may check."""
        if not isinstance(values[0], list):
            return super().shuffled(values)
        entries = iter(super().shuffled([entry for value in values for entry in value]))
        return [[next(entries) for _ in value] for value in values]

    def files(self, predictions):
        lines = [json.dumps({"id": id, "prediction": value}) + "\n" for id, value in predictions]
        return {self.file: "".join(lines).encode()}

    def other_saves(self, predictions):
        plain = self.files(predictions)[self.file]
        return {"BOM": {self.file: b"\xef\xbb\xbf" + plain}, "CRLF": {self.file: plain.replace(b"\n", b"\r\n")}}

    def place_of(self, id, line):
        return f"line {line} of {self.file}"


class Masks(Form):
    """A value is the bytes of a PNG file."""

    nan = b"NaN"

    def truth(self, cells, reference):
        return (reference / cells[0]).read_bytes()

    def files(self, predictions):
        files = {}
        for id, content in predictions:
            name = f"{self.file}/{id}.png"
            files[f"{self.file}/again/{id}.png" if name in files else name] = content
        return files

    def misnamed(self, predictions):
        return {f"{self.file}/{id}.jpg": content for id, content in predictions}

    def other_saves(self, predictions):
        changes = {
            "ones": lambda mask: mask.point(lambda value: min(value, 1)),
            "one bit": lambda mask: mask.convert("1"),
            "RGBA": lambda mask: mask.convert("RGBA"),
        }
        return {
            name: self.files([(id, self._changed(content, change)) for id, content in predictions])
            for name, change in changes.items()
        }

    def _changed(self, content, change):
        saved = io.BytesIO()
        change(Image.open(io.BytesIO(content))).save(saved, "PNG")
        return saved.getvalue()


def form_of(built):
    file = built.spec["predictions_file"]
    if not file.endswith(".csv"):
        return JsonLines(file) if file.endswith(".jsonl") else Masks(file)
    header, *rows = rows_in(Path(built.bundle_dir, "reference_data_feedback/y_test.csv"))
    takes_probabilities = any(re.search(r"\by_score", metric.get("call", "")) for metric in built.spec["metrics"])
    classes = sorted({row[1] for row in rows}) if takes_probabilities else []
    return Table(file, classes or (header[1:] if len(header) > 2 else ["prediction"]), classes)


# One container runs every job. Each is a fork, so that it has its own modules, and the libraries load only once.

RUNNER = """
import json, multiprocessing, os, runpy, sys, warnings
import pandas, sklearn.metrics

def described(message, category, file, line, source=None):
    # With its base classes, as a library's own may have any name.
    return f"{[each.__name__ for each in category.__mro__[:-4]]} at {file}:{line}: {message}\\n"

def run(folder, script, *arguments):
    os.dup2(os.open(f"{folder}/stderr.txt", os.O_WRONLY | os.O_CREAT), 2)
    os.chdir(folder)
    warnings.simplefilter("always")  # by default, Python hides deprecations that arise in an imported module
    warnings.formatwarning = described
    sys.argv = [script, *arguments]
    sys.path.insert(0, os.path.dirname(script))
    runpy.run_path(script, run_name="__main__")

statuses = {}
for name, job in json.load(open("jobs.json")).items():
    process = multiprocessing.get_context("fork").Process(target=run, args=job)
    process.start()
    process.join()
    statuses[name] = process.exitcode
print(json.dumps(statuses))
"""


class Answer(NamedTuple):
    status: int
    stderr: str
    scores: dict | None
    page: str


class Trial:
    """A build, and what its scorer answered to each submission for the feedback phase."""

    def __init__(self, built, sandbox):
        self.built, self.bundle, self.form = built, Path(built.bundle_dir), form_of(built)
        self.takes_code = built.spec["submission"] == "code"
        self.truth = self._truth_of("feedback")
        self.ids = [id for id, _ in self.truth]
        shuffled = list(zip(self.ids, self.form.shuffled([value for _, value in self.truth]), strict=True))
        half = len(self.ids) // 2
        # The variants start from one that is partly right, so that a row out of place changes the score.
        mixed = [*self.truth[: half + 1], *shuffled[half + 1 :]]
        self.predictions = {"truth": self.truth, "shuffled": shuffled, "mixed": mixed}
        self.saves = self.form.other_saves(mixed)
        faulty = {
            "missing": mixed[1:],
            "repeated": [*mixed, mixed[0]],
            "unknown": [*mixed, ("stranger", mixed[0][1])],
            "other phase": self._truth_of("final"),
            "NaN": [(self.ids[0], self.form.nan), *mixed[1:]],
        }
        plain = self.predictions | faulty | {"reversed": mixed[::-1]}
        submissions = {name: self.form.files(each) for name, each in plain.items()} | self.saves
        submissions["wrong name"] = self.form.misnamed(mixed)
        if not self.takes_code:
            sample = self.bundle / "starting_kit/sample_submission"
            submissions["sample"] = {str(path.relative_to(sample)): path.read_bytes() for path in sample.rglob("*.*")}
        self.answers = self._run(submissions, sandbox)

    def scores(self, name):
        answer = self.answers[name]
        assert answer.status == 0, f"{name}: {answer.stderr}"
        return answer.scores

    def declared(self, solution, task):
        """The scores of one of the bundle's own solutions."""
        (run,) = [run for run in self.built.runs if solution in run.solution and run.task == task]
        return run.scores

    def is_better(self, one, other):
        """In every column."""
        signs = {metric["key"]: 1 if metric["better"] == "higher" else -1 for metric in self.built.spec["metrics"]}
        return all(sign * (one[key] - other[key]) > 0 for key, sign in signs.items())

    def public_rows(self, table):
        folder = f"{'input' if self.takes_code else 'public'}_data_feedback"
        header, *rows = rows_in(self.bundle / folder / f"{table}.csv")
        return {row[0]: dict(zip(header, row, strict=True)) for row in rows}

    def _truth_of(self, test_set):
        reference = self.bundle / f"reference_data_{test_set}"
        return [(id, self.form.truth(cells, reference)) for id, *cells in rows_in(reference / "y_test.csv")[1:]]

    def _run(self, submissions, sandbox):
        here = Path("trial").absolute()
        shutil.copytree(self.bundle, here / "bundle")
        jobs = {}
        for name, files in submissions.items():
            write(here / name / "res", files)
            (here / name / "ref").symlink_to("../bundle/reference_data_feedback")
            jobs[name] = [name, "/here/bundle/scoring_program/score.py", ".", "."]
        # These two have run in the build, but not with every warning shown.
        shutil.copytree(self.bundle / "starting_kit", here / "notebook")
        cells = json.loads((here / "notebook/README.ipynb").read_text())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        (here / "notebook/cells.py").write_text(code)
        jobs["notebook"] = ["notebook", "/here/notebook/cells.py"]
        if self.takes_code:
            (here / "ingestion").mkdir()
            arguments = ["/here/bundle/input_data_feedback", ".", "/here/bundle/solutions/baseline"]
            jobs["ingestion"] = ["ingestion", "/here/bundle/ingestion_program/ingestion.py", *arguments]
        write(here, {"jobs.json": json.dumps(jobs)})
        program = Program(self.built.docker_image, [*PYTHON, "-c", RUNNER], [Mount(here, "/here", "rw")], "/here")
        done = sandbox.run(program)
        assert done.ok, done.stderr
        statuses = json.loads(done.stdout.splitlines()[-1])
        return {name: self._answer(here / name, status) for name, status in statuses.items()}

    def _answer(self, folder, status):
        scores, page = folder / "scores.json", folder / "detailed_results.html"
        return Answer(
            status,
            (folder / "stderr.txt").read_text(),
            json.loads(scores.read_text()) if scores.exists() else None,
            html.unescape(page.read_text()) if page.exists() else "",
        )


# The checks.


def builds_cleanly(trial):
    built = trial.built
    assert (built.status, built.deviations, built.attempts_used) == ("pass", [], {"baseline": 1, "notebook": 1})
    assert ids(built, "warning") <= {"image-local", "test-inputs-exposed"}, built.findings


def the_baseline_beats_the_trivial_one(trial):
    for task in (0, 1):
        assert trial.is_better(trial.declared("baseline", task), trial.declared("trivial", task)), trial.built.runs


def the_truth_scores_best(trial):
    perfect = {metric["key"]: int(metric["better"] == "higher") for metric in trial.built.spec["metrics"]}
    assert trial.scores("truth") == pytest.approx(perfect)
    assert "<h2>Scores</h2>" in trial.answers["truth"].page


def shuffled_predictions_score_worse(trial):
    assert trial.is_better(trial.scores("truth"), trial.scores("mixed"))
    assert trial.is_better(trial.scores("mixed"), trial.scores("shuffled"))


def row_order_does_not_matter(trial):
    assert trial.scores("reversed") == trial.scores("mixed")


def other_saves_score_the_same(trial):
    assert {name: trial.scores(name) for name in trial.saves} == dict.fromkeys(trial.saves, trial.scores("mixed"))


def the_sample_is_accepted(trial):
    if not trial.takes_code:
        assert trial.is_better(trial.declared("baseline", 0), trial.scores("sample"))


def bad_files_are_refused_by_name(trial):
    first, form = trial.ids[0], trial.form
    final_ids = [row[0] for row in rows_in(trial.bundle / "reference_data_final/y_test.csv")[1:]]
    wrong_name = "ends in '.png'" if isinstance(form, Masks) else f"{form.file} must be at the top"
    if trial.takes_code and not isinstance(form, Masks):
        wrong_name = "your model wrote no predictions"
    expected = {  # the cause, and what the message must name one of
        "missing": ("are missing", [first]),
        "repeated": ("is repeated", [first]),
        "unknown": ("is unknown", ["stranger"]),
        "other phase": ("this phase's predictions", final_ids),
        "NaN": ("finite|must be", [form.place_of(first, line=1)]),
        "wrong name": (re.escape(wrong_name), []),
    }
    for name, (cause, culprits) in expected.items():
        status, stderr, scores, page = trial.answers[name]
        assert (status, scores) == (1, None), name
        assert "Submission refused" in page and re.search(cause, page), page
        assert "Traceback" not in stderr and re.search(cause, stderr), stderr
        if culprits:
            assert any(each in stderr for each in culprits), stderr
            # Anyone can open the page, and a model could use what it quotes to pass on the test inputs.
            assert any(each in page for each in culprits) != trial.takes_code, page


def the_notebooks_zip_scores_as_the_baseline_does(trial):
    logs = Path(trial.built.run_dir, "run_logs/starting_kit/attempt_1/executed-submissions")
    scores = json.loads((logs / "1-submission/task-0/scoring_output/scores.json").read_text())
    assert scores == pytest.approx(trial.declared("baseline", 0), abs=1e-9)


def the_notebook_shows_every_metric(trial):
    executed = json.loads(Path(trial.built.run_dir, "run_logs/starting_kit/attempt_1/executed.ipynb").read_text())
    outputs = [output for cell in executed["cells"] for output in cell.get("outputs", [])]
    printed = "".join("".join(output.get("text", [])) for output in outputs)
    shown = re.findall(r"(\w+) -?\d+\.\d+\n", printed)
    assert shown == [metric["key"] for metric in trial.built.spec["metrics"]]
    assert printed.count("\0") == 0, "the executed notebook's output holds NUL characters"


def no_code_is_outdated(trial):
    logs = Path(trial.built.run_dir, "run_logs")
    texts = [path.read_text() for pattern in ("*.stderr.txt", "executed.ipynb") for path in logs.rglob(pattern)]
    assert len(texts) > 4, "the logs have moved"
    texts += [answer.stderr for answer in trial.answers.values()]
    assert set(re.findall(OUTDATED, "\n".join(texts))) == set()


def the_kit_and_the_ingestion_ran_with_warnings_shown(trial):
    for name in {"notebook", "ingestion"} & set(trial.answers):
        assert trial.answers[name].status == 0, trial.answers[name].stderr


def named_metrics_agree_with_their_definitions(trial):
    for metric in trial.built.spec["metrics"]:
        if "name" in metric:  # the names of the library's metrics have become calls
            for name, predictions in trial.predictions.items():
                expected = DEFINITIONS[metric["name"]](trial, dict(trial.truth), dict(predictions))
                assert trial.scores(name)[metric["key"]] == pytest.approx(expected, abs=1e-9), (metric["name"], name)


CHECKS = [
    builds_cleanly,
    the_baseline_beats_the_trivial_one,
    the_truth_scores_best,
    shuffled_predictions_score_worse,
    row_order_does_not_matter,
    other_saves_score_the_same,
    the_sample_is_accepted,
    bad_files_are_refused_by_name,
    the_notebooks_zip_scores_as_the_baseline_does,
    the_notebook_shows_every_metric,
    no_code_is_outdated,
    the_kit_and_the_ingestion_ran_with_warnings_shown,
    named_metrics_agree_with_their_definitions,
]


# The named metrics, in plain Python and from the files that participants get.


def by_group(trial, truth, given):
    """Each query or series, with a pair of the truth and the prediction for each of its rows."""
    groups = {}
    for id, row in trial.public_rows("X_test").items():
        groups.setdefault(row[trial.built.spec["data"]["group"]], []).append((float(truth[id][0]), float(given[id][0])))
    return groups


def mean_of_groups(measure):
    return lambda trial, truth, given: mean(map(measure, by_group(trial, truth, given).values()))


def ndcg_at_5(pairs):
    discounts = [1 / math.log2(rank + 2) if rank < 5 else 0 for rank in range(len(pairs))]
    scores = sorted((score for _, score in pairs), reverse=True)
    shared = {score: mean(discounts[rank] for rank, each in enumerate(scores) if each == score) for score in scores}
    ideal = sorted((relevance for relevance, _ in pairs), reverse=True)
    best = sum(relevance * discount for relevance, discount in zip(ideal, discounts, strict=True))
    return sum(relevance * shared[score] for relevance, score in pairs) / best


def average_precision(pairs):
    cutoffs = [score for relevance, score in pairs if relevance > 0]
    return mean(mean(int(relevance > 0) for relevance, score in pairs if score >= cutoff) for cutoff in cutoffs)


def reciprocal_rank(pairs):
    ranked = sorted(pairs, key=lambda pair: (-pair[1], pair[0]))  # a relevant row loses ties
    return next(1 / rank for rank, (relevance, _) in enumerate(ranked, 1) if relevance > 0)


def smape(pairs):
    return 100 * mean(abs(true - given) / ((abs(true) + abs(given)) / 2) for true, given in pairs)


def mase(trial, truth, given):
    data, targets = trial.built.spec["data"], trial.public_rows("y_train")
    training = sorted(trial.public_rows("X_train").values(), key=lambda row: row[data["time"]])
    scores = []
    for series, pairs in by_group(trial, truth, given).items():
        past = [float(targets[row["id"]][data["target"]]) for row in training if row[data["group"]] == series]
        scale = mean(abs(past[step] - past[step - data["season"]]) for step in range(data["season"], len(past)))
        scores.append(mean(abs(true - forecast) for true, forecast in pairs) / scale)
    return mean(scores)


def spans(tags_by_id):
    found = set()
    for id, tags in tags_by_id.items():
        text = " ".join(tags) + " "
        for span in re.finditer(r"[BI]-(\S+) (?:I-\1 )*", text):
            found.add((id, span[1], text[: span.start()].count(" "), span[0].count(" ")))
    return found


def span_f1(trial, truth, given):
    right = len(spans(truth) & spans(given))
    precision, recall = right / len(spans(given)), right / len(spans(truth))
    return right and 2 * precision * recall / (precision + recall)


def token_accuracy(trial, truth, given):
    return mean(int(true == tag) for id in truth for true, tag in zip(truth[id], given[id], strict=True))


def mean_of_images(measure):
    def pixels(content):
        return {place for place, value in enumerate(Image.open(io.BytesIO(content)).tobytes()) if value}

    return lambda trial, truth, given: mean(measure(pixels(truth[id]), pixels(given[id])) for id in truth)


DEFINITIONS = {
    "NDCG@5": mean_of_groups(ndcg_at_5),
    "MAP": mean_of_groups(average_precision),
    "MRR": mean_of_groups(reciprocal_rank),
    "MASE": mase,
    "sMAPE": mean_of_groups(smape),
    "Span F1": span_f1,
    "Token accuracy": token_accuracy,
    "Dice": mean_of_images(lambda true, given: 2 * len(true & given) / (len(true) + len(given))),
    "IoU": mean_of_images(lambda true, given: len(true & given) / len(true | given)),
}
