"""Runs the controller's commands, and carries calls from this container's loopback to it over stdio.

Nothing here is trusted: the controller knows which approach is speaking from the container, and checks all else again.
"""

from __future__ import annotations

import argparse
import base64
import codecs
import itertools
import json
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NoReturn

if __name__ == "__main__":
    from repository import Repository, prepare_environment  # type: ignore[import-not-found]

APPROACH = os.environ.get("EUREKA_CURRENT_APPROACH_ID", "")
FOLDER = f"/workspace/approach_details/{APPROACH}"
TOKEN = os.urandom(16).hex()
_numbers, _sending = itertools.count(), threading.Lock()
_waiting: dict[int, queue.Queue[Any]] = {}
_stopped = threading.Event()  # the controller has no more use for any command
_repository: Any = None
SESSION = "/tmp/.eureka.json"
MAX_MODEL_REQUEST_BYTES = 24 * 1024**2


class Refused(Exception):
    """A status and a text for the caller."""


class Flags(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__("eureka_submit.py", add_help=False)
        for flag in (
            "approach-dir",
            "submission",
            "approach-id",
            "submit-url",
            "submit-token",
            "timeout-seconds",
            "metadata",
        ):
            self.add_argument(
                "--" + flag, required=flag in ("approach-dir", "submission"), type=float if "seconds" in flag else str
            )

    def error(self, message: str) -> NoReturn:
        raise Refused(422, self.format_usage() + message)


FLAGS = Flags()


def send(**message: Any) -> None:
    with _sending:
        sys.stdout.write(json.dumps(message) + "\n")
        sys.stdout.flush()


def begin_asking(kind: str, body: dict[str, Any]) -> queue.Queue[Any]:
    number = next(_numbers)
    answers = _waiting[number] = queue.Queue()
    send(kind=kind, number=number, body=body)
    return answers


def ask(kind: str, body: dict[str, Any], seconds: float | None = None) -> Any:
    try:
        answer = begin_asking(kind, body).get(timeout=seconds)
    except queue.Empty:
        raise Refused(504, "You stopped waiting. The score will still be recorded.") from None
    if answer["status"] != 200:
        raise Refused(answer["status"], answer["body"])
    return answer["body"]


def grade(body: dict[str, Any], seconds: float | None = None) -> Any:
    path = os.path.realpath(os.path.join("/workspace", body["submission_path"]))
    if not path.startswith(FOLDER + "/submissions/") or not os.path.isfile(path):
        raise Refused(400, f"{body['submission_path']} is not a file in {FOLDER}/submissions/.")
    with open(path, "rb") as file:  # the snapshot: these bytes are graded and recorded, whatever happens to the file
        content = file.read(int(os.environ["EUREKA_MAX_SUBMISSION_BYTES"]) + 1)
    snapshot = {"submission_path": os.path.relpath(path, "/workspace"), "content": base64.b64encode(content).decode()}
    graded = ask("grade", {**body, **snapshot, "git": _repository.state()}, seconds)
    with suppress(OSError):
        os.remove(path)
    return graded


def submit(raw: bytes) -> Any:
    folder, gpu_token, metadata, seconds, *words = os.fsdecode(raw).split("\0")
    flags = FLAGS.parse_args(words)
    approach_dir = os.path.realpath(os.path.join(folder, flags.approach_dir))
    if approach_dir != FOLDER:
        raise Refused(403, f"You may submit only as {APPROACH}, with --approach-dir {FOLDER}.")
    try:
        metadata = json.loads(flags.metadata or metadata)
    except ValueError:
        metadata = ""
    body = {
        "submission_path": os.path.join(folder, flags.submission),
        "approach_id": flags.approach_id or APPROACH,
        "gpu_lock_token": gpu_token,
        "metadata": metadata,
    }
    return grade(body, flags.timeout_seconds or float(seconds or 0) or None)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def handle(self) -> None:
        self.held: list[str] = []
        with suppress(OSError):
            super().handle()
        for token in self.held:  # the connection has closed, so its process is done or dead
            ask("gpu_release", {"token": token})

    def do_GET(self) -> None:
        self.reply(*((200, '{"ok": true}') if self.path == "/healthz" else (404, "No such path.")))

    def do_POST(self) -> None:
        try:
            raw = self.read_body()
            if self.headers.get("X-Api-Key") != TOKEN and self.headers.get("Authorization") != "Bearer " + TOKEN:
                raise Refused(401, "The token is wrong.")
            if self.path.startswith("/v1/"):
                self.ask_model(raw)
            else:
                self.reply(200, json.dumps(self.answer(raw), indent=2))
        except Refused as refusal:
            self.reply(*refusal.args)
        except (ValueError, KeyError, TypeError, OSError) as error:
            self.reply(400, f"The request cannot be used: {error!r}")

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline().partition(b";")[0], 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def ask_model(self, raw: bytes) -> None:
        """The answer comes in pieces, of which the first holds the headers. Each is passed on at once."""
        if len(raw) > MAX_MODEL_REQUEST_BYTES:
            raise Refused(413, "The request is larger than 24 MiB.")
        headers = {name.lower(): value for name, value in self.headers.items()}
        answers = begin_asking("model", {"path": self.path, "headers": headers, "request": json.loads(raw)})
        head = answers.get()
        if not head.get("more"):
            raise Refused(head["status"], head["body"])
        self.send_response_only(head["status"])
        for name, value in {**head["body"], "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        while True:
            piece = answers.get()
            content = piece["body"].encode("utf-8", "replace")
            self.wfile.write(b"%x\r\n%s\r\n" % (len(content), content))
            self.wfile.flush()
            if not piece.get("more"):
                return

    def answer(self, raw: bytes) -> Any:
        if self.path == "/submit":
            return submit(raw)
        answer = grade(json.loads(raw)) if self.path == "/grade" else ask(self.path[1:], json.loads(raw))
        self.held += [answer["token"]] if self.path == "/gpu_hold" and answer["token"] else []
        return answer

    def reply(self, status: int, text: str) -> None:
        content = text.encode("utf-8", "replace")
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def run(command: list[str], seconds: float, stdin: str) -> dict[str, Any]:
    """Stream a command's output. Whatever it left in the background may go on."""
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    )
    threading.Thread(target=feed, args=(process, stdin), daemon=True).start()
    output, decoder = process.stdout.fileno(), codecs.getincrementaldecoder("utf-8")("replace")  # type: ignore[union-attr]
    deadline, timed_out, ended = time.monotonic() + seconds, False, float("inf")
    while time.monotonic() < ended + 1:
        if process.poll() is not None:
            ended = min(ended, time.monotonic())
        elif time.monotonic() > deadline or _stopped.is_set():
            timed_out = True
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        chunk = os.read(output, 1 << 16) if select.select([output], [], [], 0.05)[0] else None
        if chunk:
            send(kind="output", text=decoder.decode(chunk))
        elif ended < float("inf"):
            break
        elif chunk is not None:
            time.sleep(0.01)
    return {"exit_code": process.wait(), "timed_out": timed_out}


def feed(process: subprocess.Popen[bytes], text: str) -> None:
    with suppress(OSError), process.stdin as stdin:  # type: ignore[union-attr]
        stdin.write(text.encode("utf-8", "replace"))


def obey(order: dict[str, Any]) -> None:
    try:
        if order["kind"] == "run":
            result: Any = run(order["command"], order["seconds"], order["stdin"])
        else:
            result = _repository.commit(order["solution"]) if order["kind"] == "commit" else _repository.log()
    except (OSError, ValueError) as error:
        send(kind="output", text=f"{error}\n")
        result = None
    send(kind="done", result=result)


def main() -> None:
    global _repository
    _repository = Repository(FOLDER + "/code")
    _repository.prepare()
    prepare_environment()
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    os.environ.update(
        EUREKA_SECURE_SUBMIT_URL=f"http://127.0.0.1:{server.server_port}", EUREKA_SECURE_SUBMIT_TOKEN=TOKEN
    )
    with open(SESSION, "w") as file:
        json.dump({name: value for name, value in os.environ.items() if name.startswith("EUREKA_")}, file)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    send(kind="done", result={"git": _repository.has_git})
    for line in sys.stdin:
        message = json.loads(line)
        if message["kind"] == "answer":
            _waiting[message["number"]].put(message)
            if not message.get("more"):
                del _waiting[message["number"]]
        elif message["kind"] == "stop":
            _stopped.set()
        else:
            threading.Thread(target=obey, args=(message,), daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
