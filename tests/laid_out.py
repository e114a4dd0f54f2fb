"""An organiser's own split, staged and laid out on the host. Only a split that we make needs the image."""

import csv
import io
import itertools
import json
from pathlib import Path

import yaml
from helpers import write
from PIL import Image

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.layout import lay_out
from autocodabench.compiler.table.staging import stage_table
from autocodabench.procedures.understanding import Given


def png(*values, size=(4, 4), mode="L"):
    saved = io.BytesIO()
    image = Image.new(mode, size)
    for place, value in enumerate(values):
        image.putpixel((place % size[0], place // size[0]), value)
    image.save(saved, "PNG")
    return saved.getvalue()


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def laid_out(files, /, task="classification", metric="accuracy", more=None, **data):
    """The facts. The files of each set are in out/."""
    data = {"train": "train.csv", "test": "test.csv", "target": "y"} | data
    values = {"spec": 1, "title": "T", "task": task, "submission": "results", "metrics": [{"name": metric}]}
    values["data"] = {key: value for key, value in data.items() if value is not None}
    given = Given(str(write("in", files | {"s.yaml": yaml.safe_dump(values | (more or {}))}) / "s.yaml"))
    assert not given.reading.questions, given.reading.questions
    spec = given.reading.spec
    sources = given.sources(spec, given.reading.origin)
    first, *tests = sources.tables.values()
    staged = stage_table(spec, first, Path("rows.jsonl"), tests=tests, roots=sources.roots)
    ends = list(itertools.accumulate(staged.own_sizes))
    parts = [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]
    split = write("split", {f"set_{n}.txt": "".join(f"{row}\n" for row in part) for n, part in enumerate(parts)})
    labels = [json.loads(line)[0] for line in Path("rows.jsonl").read_text().splitlines()]
    classes = sorted(set(labels)) if task == "classification" else []
    counts = [[[labels[row] for row in part].count(label) for label in classes] for part in parts]
    known = {"classes": classes, "counts": counts, "meanings": [], "modules": {}, "table": staged}
    facts = Facts(kind=task, features=list(staged.features), rows=ends[-1], sizes=staged.own_sizes, **known)
    lay_out(spec, facts, Path("rows.jsonl"), split, Path("out"))
    return facts


def shipped(name):
    with open(f"out/{name}.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
