"""Grades a packing in exact fractions, so that no overlap can hide in rounding."""

import itertools
import json
import math
from fractions import Fraction

COUNT = 26


def fault_in(circles):
    if not isinstance(circles, list) or len(circles) != COUNT:
        return f"'circles' must be a list of {COUNT} circles."
    for number, circle in enumerate(circles):
        # Written so that NaN fails: every comparison with it is false.
        if (
            not isinstance(circle, list)
            or len(circle) != 3
            or not all(type(each) in (int, float) and 0 < each < 1 for each in circle)
        ):
            return f"Circle {number} must be three numbers between 0 and 1."
    exact = [[Fraction(each) for each in circle] for circle in circles]
    for number, (x, y, radius) in enumerate(exact):
        if (excess := radius - min(x, y, 1 - x, 1 - y)) > 0:
            return f"Circle {number} leaves the square by {float(excess):.3g}. The tolerance is 0."
    for (one, (x, y, radius)), (other, (u, v, second)) in itertools.combinations(enumerate(exact), 2):
        if (excess := (radius + second) ** 2 - (x - u) ** 2 - (y - v) ** 2) > 0:
            overlap = excess / (radius + second + math.hypot(x - u, y - v))
            return f"Circles {one} and {other} overlap by {overlap:.3g}. The tolerance is 0."
    return None


def grade_submission(submission_path, context):
    with open(submission_path, encoding="utf-8") as file:
        circles = json.load(file).get("circles")
    if fault := fault_in(circles):
        return {"score": 0.0, "valid": False, "error": fault}
    return {"score": math.fsum(radius for _, _, radius in circles), "valid": True}


def is_better(new_score, old_score):
    return new_score > old_score
