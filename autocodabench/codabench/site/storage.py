"""Files to and from the signed addresses that a site hands out. They get no token, and are never shown."""

from collections.abc import Callable, Iterator
from pathlib import Path

import httpx

from autocodabench.codabench.site.connection import http_client
from autocodabench.codabench.site.faults import SiteFault, fault_of, require_success
from autocodabench.codabench.site.patience import Patience
from autocodabench.core.files import replacing

CHUNK = 1024**2
ShowProgress = Callable[[float], None]  # from 0 to 1


class Storage:
    """The storage behind one site. Sending or fetching a file twice does no harm, so both are retried."""

    def __init__(self, site: str, patience: Patience) -> None:
        self._site = site
        self._place = f"The storage of {site}"
        self._patience = patience

    def upload(self, url: str, file: Path, show: ShowProgress | None = None) -> None:
        self._retrying(lambda: self._put(url, file, show), "store a file")

    def download(self, url: str, target: Path) -> None:
        """The target appears only once it is whole."""
        self._retrying(lambda: self._get(url, target), "send a file")

    def serves(self, url: str) -> bool:
        """Whether an address gives a file, which is not fetched."""
        try:
            with http_client(self._site) as client, client.stream("GET", url, follow_redirects=True) as reply:
                return reply.is_success and "text/html" not in reply.headers.get("content-type", "")
        except (httpx.HTTPError, httpx.InvalidURL):
            return False

    def _retrying(self, transfer: Callable[[], None], doing: str) -> None:
        def attempt() -> None:
            try:
                transfer()
            except httpx.HTTPError as error:
                raise fault_of(error, self._place, doing) from None
            except httpx.InvalidURL:
                raise SiteFault(f"{self._site} named no usable address for its storage.") from None

        self._patience.retrying(attempt, is_repeatable=True)

    def _put(self, url: str, file: Path, show: ShowProgress | None) -> None:
        size = file.stat().st_size
        headers = {
            "Content-Type": "application/zip",  # it is part of the signature
            "Content-Length": str(size),
            "x-ms-blob-type": "BlockBlob",  # Azure asks for it, and the others pass over it
        }
        with http_client(self._site) as client:
            reply = client.put(url, content=self._chunks(file, size, show), headers=headers)
        require_success(reply, self._place, "store a file")
        self._require_no_redirect(reply)

    def _chunks(self, file: Path, size: int, show: ShowProgress | None) -> Iterator[bytes]:
        with file.open("rb") as stream:
            while chunk := stream.read(CHUNK):
                self._patience.pause(0)
                yield chunk
                if show:
                    show(stream.tell() / size)

    def _get(self, url: str, target: Path) -> None:
        as_stored = {"Accept-Encoding": "identity"}
        with (
            http_client(self._site) as client,
            client.stream("GET", url, headers=as_stored, follow_redirects=True) as reply,
        ):
            require_success(reply, self._place, "send a file")
            with replacing(target) as partial, partial.open("wb") as file:
                for chunk in reply.iter_bytes(CHUNK):
                    self._patience.pause(0)
                    file.write(chunk)

    def _require_no_redirect(self, reply: httpx.Response) -> None:
        if not reply.is_success:
            raise SiteFault(f"{self._place} did not store a file (HTTP {reply.status_code}). Tell its administrator.")
