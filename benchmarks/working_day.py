"""An organiser's day: small edits, large data, and many entries."""

import hashlib
import os
import random
import shutil
import statistics
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from helpers import CASES, COMMAND, TUMOURS, tiny_bundle, write
from plain import record, replay
from rankings import ROWS, predictions, results_bundle
from timing import Line, measured, ours

from autocodabench.sandbox.image_names import OUR_IMAGE

PLAN = CASES / "plans/tumours.md"
_PANDAS = "import pandas; pandas.read_csv('/data/table.csv').to_csv('/tmp/copy.csv', index=False)"


def edits() -> Iterator[Line]:
    plan = Path(shutil.copy(PLAN, "plan.md"))
    assets = write("assets", {"terms.md": "Be fair."})
    build = ("build", plan, "--assets", assets)
    first = ours(*build)
    later = []
    for file, old, new in [
        (plan, "2027-05-16", "2027-05-20"),
        (plan, "5 per day", "7 per day"),
        (assets / "terms.md", "fair", "very fair"),
    ]:
        _edit(file, old, new)
        later.append(ours(*build))
    yield "`build` after an edit to a date, a cap or a page", "the first build", max(later), first, 0.35
    yield "`build` with no edit", "the first build", ours(*build), first, 0.25


def scorer() -> Iterator[Line]:
    bundle = Path(shutil.copytree(TUMOURS, "bundle"))
    _edit(bundle / "ingestion_program/ingestion.py", "model = Model()", "__import__('time').sleep(20); model = Model()")
    first = ours("check", bundle)
    _edit(bundle / "scoring_program/score.py", "import json", "import json  # edited")
    work = "`check` after an edit to the scorer alone, where ingestion takes 20 s"
    yield work, "the first check", ours("check", bundle), first, 0.35


def rows() -> Iterator[Line]:
    few = ours("build", _table("few", rows=200, columns=50), "--quick")
    spec = _table("many", rows=100_200, columns=50)
    many = ours("build", spec, "--quick")
    volume = f"--volume={spec.parent}:/data"
    pandas, _ = measured("docker", "run", "--rm", "--network=none", volume, OUR_IMAGE, "python3", "-c", _PANDAS)
    against = "pandas reading and writing that file in the image"
    yield "what 100,000 rows of 50 numbers add to a `build --quick`", against, many - few, pandas, 3


def size() -> Iterator[Line]:
    from flows.check import check

    bundle = tiny_bundle()
    # The tiny ingestion never opens the large file, so its containers take as long without it.
    containers = record(lambda: check(str(bundle), out="recorded"), Path.cwd() / "mounts")
    blob = bundle / "input/blob.bin"
    with blob.open("wb") as file:
        for _ in range(2000):
            file.write(os.urandom(10**6))
    plain = _hash_and_zip(blob) + replay(containers)
    seconds, memory = measured(*COMMAND, "check", bundle)
    yield "`check` with 2 GB of data", "hashing and zipping it once, plus its containers", seconds, plain, 1.5
    yield "its peak memory, in MB", "400 MB", memory, 400, 1.0


def start() -> Iterator[Line]:
    def once() -> tuple[float, float, float]:
        prefect, _ = measured(sys.executable, "-c", "from prefect import flow")
        return ours("validate", TUMOURS), ours("--help"), prefect

    validate, usage, prefect = map(statistics.median, zip(*(once() for _ in range(9)), strict=True))
    yield "`validate` on the tumours bundle", "importing Prefect", validate, prefect, 0.14
    yield "`--help`", "importing Prefect", usage, prefect, 0.14


def build() -> Iterator[Line]:
    from flows.build import build as flow

    containers = record(lambda: flow(str(PLAN), out="recorded", quick=True), Path.cwd() / "mounts")
    rounds = [(ours("build", PLAN, "--quick", "--out", number), replay(containers)) for number in range(3)]
    built, plain = map(statistics.median, zip(*rounds, strict=True))
    yield "`build` of tumours.md with `--quick`", f"its {len(containers)} containers run in turn", built, plain, 0.8


def rank() -> Iterator[Line]:
    from flows.rank import rank as flow

    bundle, draws = results_bundle(), random.Random(0)
    entries = {f"{number}/predictions.csv": predictions(draws.sample(range(ROWS), 12)) for number in range(200)}
    two = write("two", dict(list(entries.items())[:2]))
    containers = record(lambda: flow(str(bundle), str(two)), Path.cwd() / "mounts")
    ranked = ours("rank", bundle, write("entries", entries))
    yield "`rank` of 200 tiny submissions", "their containers, two at a time", ranked, replay(containers, 100, 2), 1.3


def columns() -> Iterator[Line]:
    few, many = (ours("build", _table(f"of-{n}", rows=200, columns=n), "--quick") / n for n in (1_900, 19_000))
    yield "19,000 columns, for each column", "1,900 columns", many, few, 1.2


GROUPS = (edits, scorer, rows, size, start, build, rank, columns)


def _edit(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    assert old in text, f"{file} has changed, and this would measure no edit."
    file.write_text(text.replace(old, new))


def _table(name: str, rows: int, columns: int) -> Path:
    """The spec of a classification on so many numbers."""
    draws = random.Random(0)
    spec = f"spec: 1\ntitle: {name}\ntask: classification\ndata: {{source: table.csv, target: label}}\n"
    folder = write(name, {f"{name}.yaml": spec + "metrics: [{name: accuracy}]\n"})
    with (folder / "table.csv").open("w") as file:
        print(*(f"x{number}" for number in range(columns)), "label", sep=",", file=file)
        for _ in range(rows):
            values = [draws.gauss(0, 1) for _ in range(columns)]
            print(*(f"{value:.6f}" for value in values), int(sum(values[:5]) > 0), sep=",", file=file)
    return folder / f"{name}.yaml"


def _hash_and_zip(file: Path) -> float:
    started = time.perf_counter()
    with file.open("rb") as stream:
        hashlib.file_digest(stream, "sha256")
    with zipfile.ZipFile("plain.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(file)
    seconds = time.perf_counter() - started
    os.remove("plain.zip")
    return seconds
