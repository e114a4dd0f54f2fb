"""Train the model and write its predictions: python3 make_predictions.py DATA_FOLDER OUTPUT_FOLDER"""

from __future__ import annotations

import importlib
import re
import sys
from pathlib import Path
from typing import Any

import pandas as pd


def read(folder: Path, pattern: str) -> Any:
    found = [path for path in sorted(folder.rglob("*")) if path.is_file() and re.fullmatch(pattern, path.stem, re.I)]
    if len(found) != 1:
        sys.exit(f"The public data has {len(found)} files named like {pattern}, so the model cannot be trained on it.")
    with found[0].open(encoding="utf-8-sig") as file:
        first = file.readline()
    separator = next((each for each in ",;\t" if each in first), r"\s+")
    table = pd.read_csv(found[0], sep=separator, header=None, nrows=50, dtype=str)
    numeric = table.apply(lambda column: pd.to_numeric(column, errors="coerce")).notna()
    has_header = not numeric.iloc[0].any() and (numeric.iloc[1:].any().any() or table[0][0] not in set(table[0][1:]))
    table = pd.read_csv(found[0], sep=separator, header=0 if has_header else None)
    return table.values if numeric.iloc[1:].all().all() or table.shape[1] == 1 else table


def main(data: Path, output: Path) -> None:
    model = importlib.import_module("model").Model()
    labels = read(data, r"y_?train|train(ing)?_(labels?|y)")
    model.fit(read(data, r"x_?train|train(ing)?_(data|features|x)"), labels.ravel())
    predictions = model.predict(read(data, r"x_?test|test(ing)?_(data|features|x)"))
    pd.DataFrame(predictions).to_csv(output / "predictions.txt", header=False, index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
