"""The storage service, which knows signed addresses and nothing of users."""

import hmac
import os
import re
import secrets
from urllib.parse import quote, urlencode

from stand_in.wire import Reply


def stored_name(file_name):
    stem, suffix = os.path.splitext(os.path.basename(file_name))
    return re.sub(r"[^-\w.]", "", (stem[:35] + suffix).strip().replace(" ", "_"))


def error(status, code):
    body = f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code></Error>'
    return Reply(status, body.encode(), {"Content-Type": "application/xml"})


class Storage:
    def __init__(self):
        self.url = None
        self.files = {}
        self.secret = secrets.token_bytes()

    def add(self, file_name, content=b""):
        path = f"/storage/{secrets.token_hex(6)}/{quote(stored_name(file_name).strip('.'))}"
        self.files[path] = content
        return path

    def signature(self, method, path):
        return hmac.new(self.secret, f"{method} {path}".encode(), "sha256").hexdigest()

    def signed(self, path, method="GET"):
        query = {"X-Amz-Expires": 5 * 24 * 3600, "X-Amz-Signature": self.signature(method, path)}
        return f"{self.url}{path}?{urlencode(query)}"

    def answer(self, request):
        if request.query.get("X-Amz-Signature") != self.signature(request.method, request.path):
            return error(403, "SignatureDoesNotMatch")
        if request.method == "GET":
            if request.path not in self.files:
                return error(404, "NoSuchKey")
            return Reply(200, self.files[request.path], {"Content-Type": "application/zip"})
        if request.headers.get("Content-Type") != "application/zip":
            return error(403, "SignatureDoesNotMatch")
        if "Content-Length" not in request.headers:
            return error(411, "MissingContentLength")
        self.files[request.path] = request.body
        return Reply(200)
