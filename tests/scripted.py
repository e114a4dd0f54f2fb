"""A test double: a scripted model on loopback, which speaks the OpenAI and the Anthropic format."""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-test-0123456789"


def call(tool, **arguments):
    return tool, arguments


def value(field, value, line, quote):
    return {"field": field, "value": value, "line": line, "quote": quote}


def verdict(kind, line, quote, **more):
    return {"kind": kind, "line": line, "quote": quote, "reason": "It is so.", **more}


def as_openai(calls, text):
    listed = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for n, (name, given) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": text, **({"tool_calls": listed} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {
        "id": "r",
        "object": "chat.completion",
        "created": 1,
        "choices": [choice],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


def as_anthropic(calls, text):
    blocks = [
        {"type": "tool_use", "id": f"c{n}", "name": name, "input": given} for n, (name, given) in enumerate(calls)
    ]
    return {
        "id": "r",
        "type": "message",
        "role": "assistant",
        "content": blocks or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    }


class Raw(NamedTuple):
    """An answer as it is sent. Events make a stream."""

    status: int
    body: dict | Iterable[dict]


def stopped_by(openai_reason, anthropic_reason, calls=()):
    """A turn whose answer ends for this reason."""

    def answer(form):
        body = form(list(calls), "And so") | {"model": "scripted"}
        if form is as_openai:
            body["choices"][0]["finish_reason"] = openai_reason
        else:
            body["stop_reason"] = anthropic_reason
        return Raw(200, body)

    return answer


def raw_answer(turn, form, model):
    if isinstance(turn, Raw):
        return turn
    if callable(turn):
        return turn(form)
    if isinstance(turn, int):
        return Raw(turn, {"error": {"type": "scripted", "message": f"No, {KEY}"}})
    return Raw(200, {"model": model, **(form([], turn) if isinstance(turn, str) else form(turn, None))})


class Heard(list):
    """The requests' bodies, with their paths and headers beside them."""

    def __init__(self):
        self.paths, self.headers = [], []


@contextmanager
def scripted(monkeypatch, turns):
    """Each turn is a list of calls, a text, an HTTP status or a Raw. Once they are used up, the model says 'Done.'"""
    turns, heard = iter(turns), Heard()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.append(json.dumps(asked))
            heard.paths.append(self.path)
            heard.headers.append({name.lower(): value for name, value in self.headers.items()})
            form = as_openai if self.path.endswith("/chat/completions") else as_anthropic
            status, body = raw_answer(next(turns, "Done."), form, asked["model"])
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if isinstance(body, dict) else "text/event-stream")
            self.send_header("Retry-After", "0.01")
            self.end_headers()
            if isinstance(body, dict):
                self.wfile.write(json.dumps(body).encode())
                return
            for event in body:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for provider, path in (("OPENAI", "/v1"), ("OLLAMA", "/v1"), ("ANTHROPIC", "")):
            monkeypatch.setenv(f"{provider}_BASE_URL", address + path)
            monkeypatch.setenv(f"{provider}_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield heard
        finally:
            server.shutdown()
