"""HTTP for both servers: requests in, replies out, and the ways in which an exchange can break."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl

BREAKS = ("drop", "reset", "hang", "cut")


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def as_json(value, status=200):
    return Reply(status, json.dumps(value, ensure_ascii=False).encode(), {"Content-Type": "application/json"})


def as_html(status):
    page = f"<!DOCTYPE html>\n<html><body><h1>Error ({status})</h1></body></html>\n"
    return Reply(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})


class Refusal(Exception):
    """Ends a request early. Text is sent as `detail`; with nothing to say, the reply is an HTML page."""

    def __init__(self, status, said=None):
        super().__init__(said)
        self.reply = as_json({"detail": said} if isinstance(said, str) else said, status) if said else as_html(status)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):  # tests kill their clients
            super().handle()
        self.server.connections.discard(self.connection)

    def exchange(self):
        site, method = self.server.site, self.command
        self.close_connection, was_last = True, self.close_connection
        request = self.read()
        how = site.arrived(method, self.path, "Authorization" in self.headers)
        self.tell(done=False)
        if request is None or how == "reset":
            return
        if isinstance(how, int):
            reply = as_html(how)
        else:
            reply = self.work(request)
            self.tell(done=True)
        if how == "hang":
            site.stopped.wait()
        if how in ("hang", "drop"):
            return
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if how == "cut" else reply.body)
        self.close_connection = was_last or how == "cut"

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = exchange

    def read(self):
        """The request, or None if the caller left before its end. A body in chunks is thrown away."""
        if "Transfer-Encoding" in self.headers:
            while size := int(self.rfile.readline().strip() or b"0", 16):
                self.rfile.read(size + 2)
            self.rfile.readline()
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return None
        path, _, query = self.path.partition("?")
        query = dict(parse_qsl(query))
        return SimpleNamespace(method=self.command, path=path, query=query, headers=self.headers, body=body)

    def tell(self, done):
        with self.server.site.noting_errors():
            if hook := self.server.site.on_request:
                hook(self.command, self.path, done)

    def work(self, request):
        with self.server.site.noting_errors(), self.server.site.lock:
            try:
                return self.server.answer(request)
            except Refusal as refusal:
                return refusal.reply
        return as_html(500)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, site, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.site, self.answer, self.connections = site, answer, set()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer's own looks up the host's name, which can take seconds

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
