"""Calls one function of submitted code. That code owns this process, so nothing that is sent from here is trusted."""

from __future__ import annotations

import importlib
import json
import os
import sys
import traceback
from typing import Any

if __name__ == "__main__":
    from eureka_grading import decode, encode  # type: ignore[import-not-found]


def call(asked: dict[str, Any]) -> dict[str, str]:
    try:
        with open("candidate_program.py", "w", encoding="utf-8") as file:
            file.write(asked["code"])
        function = getattr(importlib.import_module("candidate_program"), asked["function"])
        value = function(*decode(asked["arguments"]))
    except BaseException as error:
        return {
            "ending": "raised",
            "type": type(error).__name__,
            "message": str(error)[:1000],
            "detail": traceback.format_exc()[-20000:],
        }
    try:
        return {"ending": "returned", "value": encode(value)}
    except Exception:
        traceback.print_exc()
        return {"ending": "returned", "value": ""}  # which the evaluator's side refuses


def main() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[0] = os.getcwd()
    print("{}", file=replies, flush=True)  # ready: the time limit begins
    print(json.dumps(call(json.loads(requests.readline()))), file=replies, flush=True)


if __name__ == "__main__":
    main()
