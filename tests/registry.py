"""A registry on loopback, with as much of the API as a pull and a push need. Docker speaks plain HTTP to such an address."""

import base64
import gzip
import hashlib
import json
import threading
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from docker.errors import NotFound
from images import tar_of

from autocodabench.sandbox.docker.engine import connect

MEDIA = "application/vnd.docker"
MANIFEST = f"{MEDIA}.distribution.manifest.v2+json"
MANIFEST_LIST = f"{MEDIA}.distribution.manifest.list.v2+json"


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Registry(ThreadingHTTPServer):
    """It has one repository. `name` is that repository's one tag, as a pull spells it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.name = f"{self.host}/trial:1"
        self.stored = {}  # by digest or tag: the media type and the content
        self.is_down = False
        self.requests = 0
        self.login = None  # "name:password", which a push then needs
        self.is_private = False  # a pull needs it too
        self.uploads = {}

    def publish(self, *architectures, text="first"):
        """Point the tag at a list of images that each hold one small file."""
        entries = [
            self._image(each, text) | {"platform": {"os": "linux", "architecture": each}} for each in architectures
        ]
        listed = {"schemaVersion": 2, "mediaType": MANIFEST_LIST, "manifests": entries}
        self._tag(self._store(MANIFEST_LIST, json.dumps(listed).encode()))

    def publish_without_list(self, architecture):
        """As `docker build` and `docker push` leave it."""
        self._tag(self._image(architecture, "alone"))

    def lose_layers(self):
        self.stored = {key: value for key, value in self.stored.items() if "rootfs" not in value[0]}

    def _tag(self, entry):
        self.stored["1"] = self.stored[entry["digest"]]

    def _image(self, architecture, text):
        files = tar_of({"note": f"{self.name} {architecture} {text}"})
        config = {"os": "linux", "architecture": architecture, "config": {}}
        config["rootfs"] = {"type": "layers", "diff_ids": [digest_of(files)]}
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self._store(f"{MEDIA}.container.image.v1+json", json.dumps(config).encode()),
            "layers": [self._store(f"{MEDIA}.image.rootfs.diff.tar.gzip", gzip.compress(files))],
        }
        return self._store(MANIFEST, json.dumps(manifest).encode())

    def _store(self, media_type, content):
        self.stored[digest_of(content)] = (media_type, content)
        return {"mediaType": media_type, "size": len(content), "digest": digest_of(content)}


class _Handler(BaseHTTPRequestHandler):
    """Answers one request to the registry."""

    timeout = 1  # Docker tries TLS first, and its greeting may never end in a line break

    def handle(self):
        with suppress(OSError):
            if self.rfile.peek(1)[:1] != b"\x16":
                super().handle()
            else:
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")

    def do_GET(self):
        self.server.requests += 1
        wanted = self.path.rpartition("/")[2]
        if self.server.is_down:
            return  # the connection closes without an answer
        if self.path.startswith("/token"):
            self._give_token()
        elif self.path == "/v2/" and self.server.login:
            self._refuse()  # which tells Docker how to log in
        elif self.server.is_private and not self._is_logged_in():
            self._refuse()
        elif self.path == "/v2/":
            self._answer(200, "application/json", b"{}")
        elif wanted in self.server.stored:
            self._answer(200, *self.server.stored[wanted])
        else:
            kind = "blob" if "/blobs/" in self.path else "manifest"
            error = {"code": f"{kind.upper()}_UNKNOWN", "message": f"{kind} unknown"}
            self._answer(404, "application/json", json.dumps({"errors": [error]}).encode())

    do_HEAD = do_GET

    def do_POST(self):
        self._receive(str(uuid.uuid4()))

    def do_PATCH(self):
        self._receive(urlsplit(self.path).path.rpartition("/")[2])

    do_PUT = do_PATCH

    def _receive(self, name):
        self.connection.settimeout(120)
        content = self.server.uploads.pop(name, b"") + self._body()
        if self.server.login and not self._is_logged_in():
            self._refuse()
        elif self.command == "PUT":
            stored = (self.headers["Content-Type"] or "application/octet-stream", content)
            self.server.stored |= {digest_of(content): stored, name: stored}
            self._answer(201, "text/plain", b"", **{"Docker-Content-Digest": digest_of(content)})
        else:
            self.server.uploads[name] = content
            place = {"Location": f"/v2/trial/blobs/uploads/{name}", "Range": f"0-{max(len(content) - 1, 0)}"}
            self._answer(202, "text/plain", b"", **place, **{"Docker-Upload-UUID": name})

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def _give_token(self):
        """As public registries do, it has one for callers with no login too."""
        is_owner = self.headers["Authorization"] == f"Basic {base64.b64encode(self.server.login.encode()).decode()}"
        self._answer(200, "application/json", json.dumps({"token": "owner" if is_owner else "anyone"}).encode())

    def _is_logged_in(self):
        return self.headers["Authorization"] == "Bearer owner"

    def _refuse(self):
        said = json.dumps({"errors": [{"code": "UNAUTHORIZED", "message": "log in first"}]}).encode()
        how = f'Bearer realm="http://{self.server.host}/token",service="trial"'
        self._answer(401, "application/json", said, **{"WWW-Authenticate": how})

    def _answer(self, status, media_type, content, **headers):
        self.send_response(status)
        self.send_header("Docker-Distribution-API-Version", "registry/2.0")
        for name, value in ({"Docker-Content-Digest": digest_of(content)} | headers).items():
            self.send_header(name, value)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """A registry, whose images are removed from the engine afterwards."""
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
            _remove_images(registry)


def _remove_images(registry):
    api = connect().api
    with suppress(NotFound):
        api.remove_image(registry.name, noprune=True)
    for image in api.images():
        for name in image["RepoDigests"] or []:
            if name.startswith(f"{registry.host}/"):
                with suppress(NotFound):
                    api.remove_image(name)
