"""Bundles for the stand-in site, and ways to put them there without a flow."""

import io
import zipfile
from pathlib import Path

from helpers import SCORER, tiny_bundle, zipped

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.site.client import Site
from autocodabench.core.files import hash_file
from autocodabench.publishing.comparing import Comparison
from autocodabench.publishing.creating import Creation
from autocodabench.publishing.journal import upload_journal
from autocodabench.publishing.site_files import SiteFiles
from autocodabench.publishing.wanted import Wanted

QUEUE = "0b8f6a3e-5c1d-4e7a-9b2f-3d4c5e6f7a8b"  # its workers are the organiser's own, so our image need not be pushed
IN_PERCENT = {"scoring/score.py": SCORER.replace("sum(a == b", "100 * sum(a == b")}
PAGES = {"about.md": "# About\r\n\r\nGuess the labels.\r\n", "data.md": "Four rows."}


def live_bundle(files=None, edit=None, folder="bundle"):
    """A results competition with two phases and two pages. Its baseline scores 0.75 in the first, and 1 in the last."""

    def lay_out(competition):
        (task,), (phase,) = competition["tasks"], competition["phases"]
        del phase["starting_kit"]
        competition["queue"] = QUEUE
        competition["pages"] = [{"title": "About", "file": "about.md"}, {"title": "Data", "file": "data.md"}]
        competition["tasks"] = [task, task | {"index": 1, "name": "Last", "reference_data": "final"}]
        competition["solutions"][0]["tasks"] = [0, 1]
        competition["phases"] = [
            phase | {"name": "Feedback", "end": "2037-02-01 23:59:59", "public_data": "public"},
            phase | {"name": "Final", "start": "2037-02-02 00:00:00", "tasks": [1], "max_submissions": 1},
        ]
        competition["leaderboards"][0]["submission_rule"] = "Force_Last"
        if edit:
            edit(competition)

    own = {"final/labels.txt": "0\n1\n1\n0\n", "public/rows.txt": "2\n7\n8\n4\n", "kit/README.ipynb": None}
    return tiny_bundle(PAGES | own | (files or {}), lay_out, folder, results=True)


def zip_of(folder):
    write_zip(Tree.of(folder), folder.with_suffix(".zip"))
    return folder.with_suffix(".zip")


def predictions(labels):
    return zipped({"predictions.txt": "\n".join(labels)})


def score_like_the_scorer(task, submission):
    def text(archive, name):
        return zipfile.ZipFile(io.BytesIO(archive)).read(name).decode()

    try:
        truth = text(task["reference_data"], "labels.txt").split()
        guess = text(submission, "predictions.txt").split()
    except (KeyError, zipfile.BadZipFile):
        return None
    scale = 100 if "100 *" in text(task["scoring_program"], "score.py") else 1
    return {"accuracy": scale * sum(a == b for a, b in zip(truth, guess, strict=True)) / len(truth)}


def client(site):
    return Site(site.url, site.token)


def create(site, archive):
    remote = client(site)
    with upload_journal(remote, hash_file(archive)) as journal:
        title = Wanted(Tree.of(archive)).competition.title
        return Creation(remote, journal, archive, title, Path("scratch")).competition(lambda done: None)


def compare(site, number, bundle):
    remote = client(site)
    live = remote.competition(number)
    return Comparison(remote, live, Wanted(Tree.of(bundle)), SiteFiles(remote, live, Path("files"), may_export=True))


def writes(site):
    return [(method, path) for method, path, _ in site.requests if method != "GET"]
