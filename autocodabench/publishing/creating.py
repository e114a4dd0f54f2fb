"""From a zip to one competition. The site makes another for each request, so none is sent that may be under way."""

import logging
import time
from pathlib import Path

from autocodabench.codabench.site.address import competition_address
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import GOES_ON, NotDelivered, SiteFault, SiteRefused
from autocodabench.codabench.site.replies import Unpacking
from autocodabench.codabench.site.storage import ShowProgress
from autocodabench.core.files import hash_file
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure
from autocodabench.core.settings import settings
from autocodabench.core.text import printable, shorten, slugify
from autocodabench.publishing.journal import Journal, Upload

log = logging.getLogger("autocodabench")
UNPACKING_SECONDS = 3600  # the site's own limit


class Creation:
    """One zip on its way to being a competition, from wherever its journal says that it stands."""

    def __init__(self, site: Site, journal: Journal[Upload], archive: Path, title: str, scratch: Path) -> None:
        self._site = site
        self._journal = journal
        self._archive = archive
        self._title = title
        self._scratch = scratch
        self._sha256 = hash_file(archive)
        self._others: set[int] = set()  # competitions with this title that came from another zip

    def competition(self, show: ShowProgress) -> int:
        self._forget_what_is_gone()
        if self._journal.now.competition_id is None:
            self._journal.note(competition_id=self._made_earlier() or self._make(show))
        upload = self._journal.now
        assert upload.competition_id is not None
        if upload.failure:
            address = competition_address(self._site.address, upload.competition_id)
            raise _unpacking_failed(upload.failure, f"It left {address} behind. Delete that, and mend the bundle.")
        return upload.competition_id

    def _forget_what_is_gone(self) -> None:
        upload = self._journal.now
        if upload.competition_id is not None:
            if self._site.find_competition(upload.competition_id) is None:
                log.info("Competition %d, which this zip became, was deleted.", upload.competition_id)
                self._journal.start_over()
        elif upload.status_id is None and upload.asked_at and time.time() - upload.asked_at > UNPACKING_SECONDS:
            self._journal.start_over()  # if it did become a competition, that is found by its bundle

    def _made_earlier(self) -> int | None:
        """Where the site has named its unpacking, that is followed instead, as it may have failed half way."""
        return None if self._journal.now.status_id else self._find()

    def _find(self) -> int | None:
        """The user's competition that was made from these very bytes."""
        for listed in sorted(self._site.own_competitions(), key=lambda each: each.id):
            if listed.title != self._title or listed.id in self._others:
                continue
            if link := self._site.archives(listed.id).bundle:
                self._site.storage.download(link.url, self._scratch / "earlier.zip")
                if hash_file(self._scratch / "earlier.zip") == self._sha256:
                    return listed.id
                self._others.add(listed.id)
        return None

    def _make(self, show: ShowProgress) -> int:
        if self._journal.now.key is None:
            name = f"{slugify(self._archive.stem, 'bundle')[:50]}.zip"
            self._journal.note(key=self._site.store(self._archive, "competition_bundle", name, show))
        for _ in range(2):
            if self._journal.now.asked_at is None:
                self._ask_to_unpack()
            if self._journal.now.status_id is not None:
                return self._follow(self._journal.now.status_id)
            if self._request_arrived():
                return self._await_unnamed()
            self._journal.note(asked_at=None)
        raise SiteFault(f"{self._site.address} does not take the request to unpack the bundle. {GOES_ON}")

    def _ask_to_unpack(self) -> None:
        self._journal.note(asked_at=time.time())
        try:
            self._journal.note(status_id=self._site.unpack(str(self._journal.now.key)))
        except NotDelivered:
            self._journal.note(asked_at=None)
            raise
        except SiteRefused:
            self._journal.start_over()
            raise
        except SiteFault as fault:
            log.info("%s Looking whether it did.", str(fault).removesuffix(GOES_ON).strip())

    def _request_arrived(self) -> bool:
        """The site measures a file when it is told of it, and shows no size until then."""

        def is_measured() -> bool | None:
            dataset = self._site.dataset(str(self._journal.now.key))
            if dataset is None:
                self._journal.start_over()
                raise SiteFault(f"The uploaded bundle was deleted from {self._site.address}. {GOES_ON}")
            return bool(dataset.file_size) or None

        # A request that was held up on its way gets as long as we would have waited for its reply.
        waited = time.time() - (self._journal.now.asked_at or 0)
        return bool(self._site.patience.until(is_measured, settings().site_seconds - waited))

    def _await_unnamed(self) -> int:
        log.info("The site is unpacking it. Its reply was lost, so we wait for the competition to appear.")
        number = self._site.patience.until(self._find, 2 * settings().site_seconds)
        if number is None:
            raise SiteFault(
                f"{self._site.address} was asked to unpack the bundle, its reply was lost, and no competition has"
                f" appeared yet. {GOES_ON} It uploads anew an hour after the request."
            )
        return number

    def _follow(self, status_id: int) -> int:
        log.info("The site is unpacking it.")

        def ended() -> Unpacking | None:
            unpacking = self._site.unpacking(status_id)
            if unpacking is None:  # it goes with its competition
                self._journal.start_over()
                raise SiteFault(f"{self._site.address} no longer knows of this upload. {GOES_ON}")
            return unpacking if unpacking.status in ("Finished", "Failed") else None

        unpacking = self._site.patience.until(ended, UNPACKING_SECONDS)
        if unpacking is None:
            self._journal.start_over()
            raise SiteFault(f"{self._site.address} has not unpacked the bundle in an hour. {GOES_ON}")
        cause = shorten(printable(unpacking.details or "It gives no reason."), 600)
        if unpacking.resulting_competition is None:
            self._journal.start_over()
            raise _unpacking_failed(cause, "No competition was made. Mend that, and publish again.")
        if unpacking.status == "Failed":
            self._journal.note(failure=cause, competition_id=unpacking.resulting_competition)
        return unpacking.resulting_competition


def _unpacking_failed(cause: str, fix: str) -> Failure:
    message = f"The site could not unpack the bundle: {cause}"
    return Failure(f"{message} {fix}", [finding("site-unpacking", message, fix, ".")])
