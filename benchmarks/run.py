"""Print the table of docs/performance.md. Each figure is a ratio of two times from this one run.

python benchmarks/run.py [GROUP ...]
"""

import compileall
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from experiments import EVALUATOR, idea, problem, reports, solver
from helpers import COMMAND, ROOT, TUMOURS, tiny_bundle, write
from PIL import Image
from plain import record, replay
from timing import Line, measured, ours
from working_day import GROUPS as WORKING_DAY

from tasks import server

_ROUND_TRIPS = """
import http.client, statistics

def timed(command):
    (HOME / "submissions/s.json").write_text(json.dumps({"description": DESCRIPTION, "x": 1}))
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started

def fill(count):
    link = http.client.HTTPConnection(os.environ["EUREKA_SECURE_SUBMIT_URL"][7:])
    for _ in range(count):
        (HOME / "submissions/s.json").write_text(json.dumps({"description": DESCRIPTION, "x": 1}))
        body = json.dumps({"submission_path": f"{HOME}/submissions/s.json"})
        link.request("POST", "/grade", body, {"Authorization": "Bearer " + os.environ["EUREKA_SECURE_SUBMIT_TOKEN"]})
        assert b'"valid": true' in link.getresponse().read()

submit = ["python3", "eval/eureka_submit.py", "--approach-dir", HOME, "--submission", HOME / "submissions/s.json"]
for count in (100, 9850):
    fill(count)
    pairs = [(timed(submit), timed(["python3", "-c", "import numpy"])) for _ in range(50)]
    report([statistics.median(each) for each in zip(*pairs)])
"""


def audit() -> Iterator[Line]:
    arguments = (TUMOURS, "--force")
    rounds = [(ours("check", *arguments), earlier_check(*arguments)) for _ in range(3)]
    whole, earlier = map(statistics.median, zip(*rounds, strict=True))
    yield "`check` of the tumours bundle", "the same with only five probes, and no interval", whole, earlier, 2.0


def earlier_check(*arguments: object) -> float:
    """The probes that `check` had before the others: the baseline again, and empty, misnamed, shipped and NaN."""
    program = (
        "from autocodabench.proof import workbench as w; from flows.run import main;"
        "w.audit_scorer = lambda subject, logs, audit: w.bad_submission_faults(subject, logs); main()"
    )
    return measured(sys.executable, "-c", program, "check", *arguments)[0]


def grading() -> Iterator[Line]:
    graded = problem(f"import numpy\n{EVALUATOR}")
    ours(
        "approach",
        graded,
        "--hypothesis",
        idea(),
        "--solver",
        solver(_ROUND_TRIPS),
        "--time-limit=1h",
        "--max-iterations=1",
    )
    (early, numpy), (late, _) = reports("runs/problem/approach_details/round_1_idea")
    yield "a round trip through `eureka_submit.py`", "importing NumPy in that container", early, numpy, 0.6
    yield "a round trip after 10,000 records", "after 100", late, early, 1.1


def manifest(name: str, count: int, bundle: Path, solution: Path) -> Path:
    for number in range(count):
        shutil.copytree(solution, f"{name}/sub_{number}/submission")
    entry = {"flow": "score", "bundle": str(bundle), "submissions": name}
    return write(".", {f"{name}.yaml": json.dumps({"experiments": [entry]})}) / f"{name}.yaml"


def batch() -> Iterator[Line]:
    from flows.score import score

    tiny = tiny_bundle(results=True)
    for name, count, bundle, solution in [
        ("tumours", 30, TUMOURS, TUMOURS / "solutions/baseline"),
        ("tiny", 200, tiny, tiny / "solution"),
    ]:
        containers = record(lambda: score(str(bundle), str(solution), force=True), Path.cwd() / "mounts")  # noqa: B023
        plain, first = replay(containers, count, 2), ours("batch", manifest(name, count, bundle, solution))
        yield f"a batch of {count} {name} scores", "their containers by `docker run`, two at a time", first, plain, 1.3
    yield "the batch of 200 again", "the first", ours("batch", "tiny.yaml"), first, 0.05
    few, many = (ours("batch", manifest(f"of-{count}", count, tiny, tiny / "solution")) / count for count in (50, 500))
    yield "one experiment in a batch of 500", "in a batch of 50", many, few, 1.2


def files() -> Iterator[Line]:
    def check_with(count: int) -> tuple[float, float]:
        bundle = tiny_bundle({f"input/{n % 100}/{n}.txt": f"file {n}" for n in range(count)}, folder="many")
        return measured(*COMMAND, "check", bundle, "--out", f"checked-{count}")

    quarter, _ = check_with(12_500)
    whole, memory = check_with(50_000)
    yield "`check` with 50,000 files", "four times that with a quarter", whole, 4 * quarter, 1.0
    yield "its peak memory, in MB", "400 MB", memory, 400, 1.0


def images() -> Iterator[Line]:
    draws = random.Random(0)
    for number in range(100_000):
        label = number % 10
        pixels = bytearray(draws.randbytes(256))
        pixels[16 * label : 16 * label + 16] = b"\xff" * 16
        Path(f"pictures/{label}").mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (16, 16), bytes(pixels)).save(f"pictures/{label}/{number}.png")
    spec = "spec: 1\ntitle: Stripes\ntask: classification\ndata: {source: pictures}\nmetrics: [{name: accuracy}]\n"
    Path("spec.yaml").write_text(spec)
    _, memory = measured(*COMMAND, "build", "spec.yaml")
    yield "the peak memory of a build from 100,000 images, in MB", "400 MB", memory, 400, 1.0


def main() -> None:
    groups = {each.__name__: each for each in (*WORKING_DAY, audit, grading, batch, files, images)}
    if unknown := set(sys.argv[1:]) - groups.keys():
        sys.exit(f"There is no group {min(unknown)}. The groups are: {', '.join(groups)}.")
    for package in ("autocodabench", "flows", "tasks"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as in an install, even where Python may write no bytecode
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    server.wait_for(server.join())
    print("| Work | Against | Measured | Ratio | Target | |\n|---|---|--:|--:|--:|---|")
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for work, against, measure, yardstick, target in groups[name]():
                verdict = "met" if measure / yardstick <= target else "missed: see docs/performance.md"
                print(
                    f"| {work} | {against} | {measure:.3g} / {yardstick:.3g} | {measure / yardstick:.2f} | {target} |"
                    f" {verdict} |",
                    flush=True,
                )
            os.chdir("/")


if __name__ == "__main__":
    main()
