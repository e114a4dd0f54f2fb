"""Data at the edge of what a kind allows."""

import csv
from pathlib import Path

import pytest
from helpers import outcome, write

from flows.build import build
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")


def spec(task, data, split, metric, table):
    text = f"spec: 1\ntitle: T\ntask: {task}\nsubmission: results\ndata: {{source: t.csv, target: y, {data}}}\nsplit: {split}\nmetrics: [{{name: {metric}}}]\n"
    return str(write("in", {"spec.yaml": text, "t.csv": table}) / "spec.yaml")


def test_no_date_of_a_forecast_is_in_two_sets():
    table = "t,s,y\n" + "".join(f"{t},{s},{t * t % 7}\n" for t in range(20) for s in "abc")
    refused = outcome(build, spec("forecasting", "time: t, group: s", "{test: 14}", "sMAPE", table))
    assert "The split cuts through 15" in refused.error
    built = build(spec("forecasting", "time: t, group: s", "{test: 0.22}", "sMAPE", table))
    with Path(built.bundle_dir, "public_data/X_test.csv").open() as file:
        assert [row["t"] for row in csv.DictReader(file)] == [str(t) for t in range(15, 20) for _ in "abc"]


def test_a_perfect_ranking_scores_one_even_with_a_query_of_one_row():
    table = "q,a,y\n" + "".join(f"{q},{n * q % 5},{1 + n * n % 4}\n" for q in range(40) for n in range(1 + q % 9))
    built = build(spec("ranking", "group: q", "{test: 0.6}", "NDCG@5", table))
    truth = Path(built.bundle_dir, "reference_data/y_test.csv").read_text().replace("id,y", "id,prediction")
    assert score(built.zip_path, str(write("truth", {"predictions.csv": truth}))).scores == pytest.approx({"ndcg_5": 1})
