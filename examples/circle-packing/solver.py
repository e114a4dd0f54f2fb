"""Packs circles with SLSQP. It hops between local optima if its hypothesis says so, and otherwise only restarts."""

import json
import os
import time
from pathlib import Path

import numpy as np
from eureka import eureka_score
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

COUNT, SECONDS, PATIENCE = 26, 60, 40
FOLDER = Path("approach_details", os.environ["EUREKA_CURRENT_APPROACH_ID"])
HOPS = "hopping" in (FOLDER / "approach.md").read_text().lower()
DESCRIPTION = (
    f"SLSQP over all centres and radii with exact gradients, {'with basin hopping' if HOPS else 'from random starts'}; "
    "the radii are then scaled down until no circle overlaps or leaves the square."
)
ONE, OTHER = np.triu_indices(COUNT, 1)
WALLS = np.kron(np.eye(COUNT), [[1, 0, -1], [0, 1, -1], [-1, 0, -1], [0, -1, -1]])
random = np.random.default_rng()


def distances(circles, one=ONE, other=OTHER):
    return np.hypot(*(circles[one, :2] - circles[other, :2]).T) + 1e-300


def optimise(centres):
    start = np.column_stack([centres.clip(0.03, 0.97), np.full(COUNT, 0.03)])
    near = distances(start) < 0.5  # circles further apart will not meet
    one, other, rows = ONE[near], OTHER[near], np.arange(near.sum())

    def gaps(flat):
        circles = flat.reshape(COUNT, 3)
        between = distances(circles, one, other) - circles[one, 2] - circles[other, 2]
        return np.concatenate([between, WALLS @ flat + np.tile([0, 0, 1, 1], COUNT)])

    def slopes(flat):
        circles, between = flat.reshape(COUNT, 3), np.zeros((len(rows), COUNT, 3))
        direction = (circles[one, :2] - circles[other, :2]) / distances(circles, one, other)[:, None]
        between[rows, one, :2], between[rows, other, :2] = direction, -direction
        between[rows, one, 2] = between[rows, other, 2] = -1
        return np.vstack([between.reshape(len(rows), -1), WALLS])

    gradient = np.tile([0.0, 0.0, -1.0], COUNT)
    found = minimize(
        lambda flat: gradient @ flat,
        start.ravel(),
        jac=lambda _: gradient,
        method="SLSQP",
        bounds=[(1e-6, 1)] * 3 * COUNT,
        constraints={"type": "ineq", "fun": gaps, "jac": slopes},
        options={"maxiter": 200, "ftol": 1e-12},
    )
    circles = found.x.reshape(COUNT, 3)
    room = np.minimum(circles[:, :2], 1 - circles[:, :2]).min(axis=1) / circles[:, 2]
    circles[:, 2] *= min(room.min(), (distances(circles) / (circles[ONE, 2] + circles[OTHER, 2])).min()) * (1 - 1e-13)
    return circles


def shaken(circles):
    centres = circles[:, :2] + random.normal(0, random.choice([0.01, 0.04, 0.07]), (COUNT, 2))
    centres[random.choice(circles[:, 2].argsort()[:6])] = random.random(2)
    return centres


def main():
    record = FOLDER / "best_result.jsonl"
    current = (
        np.array(json.loads(record.read_text())["solution"]["circles"]) if record.exists() else np.zeros((COUNT, 3))
    )
    best, stale, deadline = current[:, 2].sum(), 0 if record.exists() else PATIENCE, time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        restart = not HOPS or stale >= PATIENCE
        circles = optimise(random.random((COUNT, 2)) if restart else shaken(current))
        current, stale = (
            (circles, 0) if restart or circles[:, 2].sum() > current[:, 2].sum() + 1e-9 else (current, stale + 1)
        )
        if circles[:, 2].sum() > best + 1e-9:
            score, valid = eureka_score({"description": DESCRIPTION, "circles": circles.tolist()}, str(FOLDER)) or (
                None,
                False,
            )
            best = score if valid else best
            print(f"score {score}, valid {valid}")


with threadpool_limits(1):  # these matrices are too small for threads to help
    main()
