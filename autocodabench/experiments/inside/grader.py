"""Runs the hidden evaluator, in a fresh fork for each request, so that nothing of one grading reaches the next."""

from __future__ import annotations

import ast
import base64
import functools
import importlib
import json
import math
import os
import select
import shutil
import signal
import sys
import time
import traceback
import types
from contextlib import suppress
from typing import Any

EVALUATOR = "/hidden_eval/evaluate.py"
MAX_RESULT_BYTES = 4 * 1024 * 1024


def preload(tree: ast.Module) -> None:
    """Import the evaluator's libraries once. Its own code, and its siblings', runs anew in each fork."""
    for node in ast.walk(tree):
        names = (
            [each.name for each in node.names]
            if isinstance(node, ast.Import)
            else [node.module]
            if isinstance(node, ast.ImportFrom)
            else []
        )
        for name in names:
            with suppress(Exception):
                importlib.import_module(name or "")


def flag(result: dict[str, Any], key: str, alias: str, default: bool) -> bool:
    value = result.get(key) if result.get(key) is not None else result.get(alias)
    return default if value is None else str(value).strip().lower() in ("true", "yes", "1", "1.0")


def grade(evaluator: Any, request: dict[str, Any]) -> dict[str, Any]:
    path = "/tmp/submission/" + os.path.basename(request["name"])
    os.mkdir(os.path.dirname(path))
    with open(path, "wb") as file:
        file.write(base64.b64decode(request["content"]))
    result = evaluator.grade_submission(path, request["context"])
    if str(result["score"]).lower() in ("true", "false"):
        raise TypeError("score is a boolean")
    valid = flag(result, "valid", "correct", True)
    score = math.nan if result["score"] is None and not valid else float(result["score"])
    valid = valid and math.isfinite(score)
    return {
        "score": score if math.isfinite(score) else None,
        "valid": valid,
        "opt_target_met": valid and flag(result, "opt_target_met", "target_met", False),
        "message": str(result.get("message") or ""),
        "error": str(result.get("error") or ("" if math.isfinite(score) else "The score is not finite.")),
        "public_metrics": result["public_metrics"] if isinstance(result.get("public_metrics"), dict) else {},
        "graded_at": str(result.get("graded_at") or ""),
        "better": valid and (request["best"] is None or bool(evaluator.is_better(score, request["best"]))),
    }


def improvements(evaluator: Any, request: dict[str, Any]) -> list[int]:
    scores, found = request["scores"], []  # type: ignore[var-annotated]
    for position, score in enumerate(scores):
        if not found or evaluator.is_better(score, scores[found[-1]]):
            found.append(position)
    return found


def rank(evaluator: Any, request: dict[str, Any]) -> list[int]:
    def compare(one: int, other: int) -> int:
        first, second = request["scores"][one], request["scores"][other]
        return int(bool(evaluator.is_better(second, first))) - int(bool(evaluator.is_better(first, second)))

    return sorted(range(len(request["scores"])), key=functools.cmp_to_key(compare))


def in_child(code: types.CodeType, request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(int.from_bytes(os.urandom(4), "big"))
        sys.path.append(os.path.dirname(EVALUATOR))
        evaluator = sys.modules["evaluate"] = types.ModuleType("evaluate")
        evaluator.__file__ = EVALUATOR
        exec(code, evaluator.__dict__)
        for name in ("grade_submission", "is_better"):
            if not callable(getattr(evaluator, name, None)):
                raise NameError(f"evaluate.py has no function {name}")
        return {
            "result": {"grade": grade, "improvements": improvements, "rank": rank}[request["kind"]](evaluator, request)
        }
    except BaseException as error:
        return {"failure": f"crashed with {type(error).__name__}", "trace": traceback.format_exc()[-20000:]}


def forked(code: types.CodeType, request: dict[str, Any], ours: list[int]) -> bytes:
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            for descriptor in [*ours, reading]:
                os.close(descriptor)
            answer = json.dumps(
                in_child(code, request),
                skipkeys=True,
                default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value),
            )
            with os.fdopen(writing, "w") as pipe:
                pipe.write(answer + "\n")
        finally:
            os._exit(0)
    os.close(writing)
    reply, deadline, failure = b"", time.monotonic() + request["seconds"], ""
    while not reply.endswith(b"\n") and not failure:
        ready = select.select([reading], [], [], max(0, deadline - time.monotonic()))[0]
        chunk = os.read(reading, 1 << 16) if ready else None
        reply += chunk or b""
        failure = (
            f"timed out after {request['seconds']:.0f} s"
            if chunk is None
            else "died, perhaps out of memory"
            if not chunk
            else ""
        )
        failure = "returned more than 4 MiB" if len(reply) > MAX_RESULT_BYTES else failure
    os.close(reading)
    return json.dumps({"failure": failure}).encode() + b"\n" if failure else reply


def clean_up(survivors: set[str]) -> None:
    for process in set(filter(str.isdigit, os.listdir("/proc"))) - survivors:
        with suppress(OSError):
            os.kill(int(process), signal.SIGKILL)
            os.waitpid(int(process), 0)
    for folder in ("/tmp", "/dev/shm"):
        for entry in os.scandir(folder):
            shutil.rmtree(entry.path, ignore_errors=True) if entry.is_dir(follow_symlinks=False) else os.remove(
                entry.path
            )


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    del sys.path[0]
    with open(EVALUATOR, "rb") as file:
        tree = ast.parse(file.read(), EVALUATOR)
    code = compile(tree, EVALUATOR, "exec", dont_inherit=True)
    preload(tree)
    survivors = set(os.listdir("/proc"))
    for line in requests:
        replies.write(forked(code, json.loads(line), [requests.fileno(), replies.fileno()]))
        replies.flush()
        clean_up(survivors)


if __name__ == "__main__":
    main()
