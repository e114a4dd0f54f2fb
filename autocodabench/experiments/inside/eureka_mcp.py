"""An experimenter's submit, best and time, as an MCP server on standard input and output.

It is written by hand because an image need not have the MCP library. With a tool's name, it calls that tool once.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import uuid
from typing import Any

SESSION = "/tmp/.eureka.json"  # the relay's variables, for clients that start a server without their own
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18")


class ToolFailed(Exception):
    """Its text goes back to the agent."""


def own_folder() -> str:
    return f"/workspace/approach_details/{os.environ['EUREKA_CURRENT_APPROACH_ID']}"


def output_of(*arguments: str) -> str:
    done = subprocess.run([sys.executable, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    text = (done.stdout + done.stderr).decode(errors="replace").strip()
    if done.returncode:
        raise ToolFailed(text)
    return text


def submit(candidate: Any = None, path: str = "") -> str:
    """Have a candidate graded: a JSON object with a `description`, or the `path` of a file that holds one."""
    if (candidate is None) == (not path):
        raise ToolFailed("Give either candidate or path.")
    if path:
        with open(os.path.join("/workspace", path), "rb") as given:
            content = given.read()
    else:
        content = json.dumps(candidate).encode()
    staged = f"{own_folder()}/submissions/_ckpt_{uuid.uuid4().hex}.json"
    with open(staged, "wb") as file:
        file.write(content)
    return output_of("/workspace/eval/eureka_submit.py", "--approach-dir", own_folder(), "--submission", staged)


def best() -> str:
    """Your best valid record so far, with what you submitted."""
    try:
        with open(f"{own_folder()}/eval_feedback/best_result.jsonl") as file:
            return file.read().strip()
    except FileNotFoundError:
        return "No submission has been valid yet."


def time() -> str:
    """How much of the time budget is left, and any notes from the user."""
    return output_of("/workspace/.time/check_time.py")


TOOLS: dict[str, Any] = {"submit": submit, "best": best, "time": time}
ARGUMENTS = {"submit": {"candidate": {"type": "object"}, "path": {"type": "string"}}}


def call(name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The tool's text, and whether that is an error."""
    if name not in TOOLS:
        return f"The tools are: {', '.join(TOOLS)}.", True
    try:
        return TOOLS[name](**arguments), False
    except (ToolFailed, OSError, TypeError) as error:
        return str(error), True


def described(name: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": ARGUMENTS.get(name, {})}
    return {"name": name, "description": TOOLS[name].__doc__, "inputSchema": schema}


def answer(method: str, given: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        version = given["protocolVersion"] if given.get("protocolVersion") in VERSIONS else VERSIONS[-1]
        server = {"name": "experiment", "version": "1"}
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}}
    if method == "tools/list":
        return {"result": {"tools": list(map(described, TOOLS))}}
    if method == "tools/call":
        text, is_error = call(str(given.get("name")), given.get("arguments") or {})
        return {"result": {"content": [{"type": "text", "text": text}], "isError": is_error}}
    if method == "ping":
        return {"result": {}}
    return {"error": {"code": -32601, "message": "Method not found"}}


def main() -> None:
    if "EUREKA_SECURE_SUBMIT_URL" not in os.environ:
        with open(SESSION) as file:
            os.environ.update(json.load(file))
    if len(sys.argv) > 1:
        text, is_error = call(sys.argv[1], json.loads(sys.stdin.buffer.read() or "{}"))
        print(text)
        sys.exit(is_error)
    for line in filter(bytes.strip, sys.stdin.buffer):
        message = json.loads(line)
        if "id" in message and "method" in message:  # a notification gets no answer
            reply = answer(message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
