"""Runs the hidden evaluator, in a fresh fork for each request, so that nothing of one grading reaches the next."""

from __future__ import annotations

import ast
import importlib
import json
import os
import select
import shutil
import signal
import socket
import sys
import time
import traceback
import types
from contextlib import suppress
from typing import Any

if __name__ == "__main__":
    import eureka_grading  # type: ignore[import-not-found]
    import eureka_openevolve  # type: ignore[import-not-found]
    import eureka_verdicts  # type: ignore[import-not-found]

EVALUATOR = os.environ.get("EUREKA_EVALUATOR", "/hidden_eval/evaluate.py")
PROGRAM_SUFFIX = os.environ.get("EUREKA_OPENEVOLVE_SUFFIX")  # only for a problem of OpenEvolve's
MAX_RESULT_BYTES = 4 * 1024 * 1024


class Controller:
    """Our standard input and output, moved to where the evaluator's own printing cannot disturb them."""

    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), "rb")
        self.replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def send(self, line: bytes) -> None:
        self.replies.write(line)
        self.replies.flush()

    def pass_on(self, caller: socket.socket) -> None:
        """One call of run_candidate."""
        with caller, caller.makefile("rb") as lines, suppress(OSError, ValueError):
            self.send(json.dumps({"candidate": json.loads(lines.readline())}).encode() + b"\n")
            caller.sendall(self.requests.readline())


def preload(tree: ast.Module) -> None:
    """Import the evaluator's libraries once. Its own code, and its siblings', runs anew in each fork."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    for name in names:
        with suppress(Exception):
            importlib.import_module(name)


def load(code: types.CodeType) -> Any:
    folder, file = os.path.split(EVALUATOR)
    name = os.path.splitext(file)[0]
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = EVALUATOR
    sys.path.append(folder)
    if PROGRAM_SUFFIX is not None:
        os.chdir(folder)
    exec(code, module.__dict__)
    if PROGRAM_SUFFIX is not None:
        return eureka_openevolve.Adapted(module, PROGRAM_SUFFIX)
    for function in ("grade_submission", "is_better"):
        if not callable(getattr(module, function, None)):
            raise NameError(f"{file} has no function {function}")
    return module


def in_child(code: types.CodeType, request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(int.from_bytes(os.urandom(4), "big"))
        evaluator = load(code)
        eureka_grading.allows_non_finite = eureka_verdicts.allows_non_finite(evaluator)
        try:
            return {"result": eureka_verdicts.QUESTIONS[request["kind"]](evaluator, request)}
        except eureka_grading.CandidateError as error:
            if request["kind"] != "grade":
                raise
            return {"result": eureka_verdicts.invalid(str(error))}
    except BaseException as error:
        has_no_score = isinstance(error, eureka_verdicts.NoScore)
        cause = (
            "returned no dictionary with a number as its score"
            if has_no_score
            else f"crashed with {type(error).__name__}"
        )
        return {"failure": cause, "trace": traceback.format_exc()[-20000:]}


def as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def forked(code: types.CodeType, request: dict[str, Any], controller: Controller) -> bytes:
    reading, writing = os.pipe()
    eureka_grading.address = "\0" + os.urandom(16).hex()  # a socket with no file
    with socket.socket(socket.AF_UNIX) as calls, os.fdopen(reading, "rb"):
        calls.bind(eureka_grading.address)
        calls.listen(128)
        if not os.fork():
            try:
                for descriptor in (controller.requests.fileno(), controller.replies.fileno(), reading):
                    os.close(descriptor)
                answer = json.dumps(in_child(code, request), skipkeys=True, default=as_json)
                with os.fdopen(writing, "w") as pipe:
                    pipe.write(answer + "\n")
            finally:
                os._exit(0)
        os.close(writing)
        return await_answer(reading, calls, controller, request["seconds"])


def await_answer(pipe: int, calls: socket.socket, controller: Controller, seconds: float) -> bytes:
    answer = b""
    deadline = time.monotonic() + seconds
    while not answer.endswith(b"\n"):
        left = deadline - time.monotonic()
        ready = select.select([pipe, calls.fileno()], [], [], left)[0] if left > 0 else []
        if not ready:
            return failure(f"timed out after {seconds:.0f} s")
        if pipe not in ready:
            controller.pass_on(calls.accept()[0])
            continue
        chunk = os.read(pipe, 1 << 16)
        if not chunk:
            return failure("died, perhaps out of memory")
        answer += chunk
        if len(answer) > MAX_RESULT_BYTES:
            return failure("returned more than 4 MiB")
    return answer


def failure(text: str) -> bytes:
    return json.dumps({"failure": text}).encode() + b"\n"


def clean_up(survivors: set[str]) -> None:
    for process in set(filter(str.isdigit, os.listdir("/proc"))) - survivors:
        with suppress(OSError):
            os.kill(int(process), signal.SIGKILL)
            os.waitpid(int(process), 0)
    for folder in ("/tmp", "/dev/shm"):
        for entry in os.scandir(folder):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.remove(entry.path)


def main() -> None:
    controller = Controller()
    del sys.path[0]
    with open(EVALUATOR, "rb") as file:
        tree = ast.parse(file.read(), EVALUATOR)
    code = compile(tree, EVALUATOR, "exec", dont_inherit=True)
    if PROGRAM_SUFFIX is not None:
        eureka_openevolve.offer_result_class()
    # Some libraries start CUDA on import, and a fork cannot use it after that.
    if not os.environ.get("CUDA_VISIBLE_DEVICES"):
        preload(tree)
    survivors = set(os.listdir("/proc"))
    for line in controller.requests:
        controller.send(forked(code, json.loads(line), controller))
        clean_up(survivors)


if __name__ == "__main__":
    main()
