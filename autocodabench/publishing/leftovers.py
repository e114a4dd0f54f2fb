"""What an update leaves as it is, and the organiser should know of."""

from collections.abc import Iterator

from autocodabench.codabench.site.client import Site
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.publishing.comparing import Comparison


def left_as_they_are(comparison: Comparison) -> Iterator[Finding]:
    wanted = comparison.wanted
    logo = comparison.files.logo()
    if logo and wanted.logo and logo != wanted.files.read(wanted.logo, len(logo) + 1):
        message = "The site has another logo than the bundle, and keeps it."
        yield finding("site-keeps", message, "Change it in the site's editor.", wanted.logo)
    keys = {solution.data for task in comparison.live.tasks for solution in task.solutions if solution.data}
    on_site = [comparison.files.contents(key) for key in keys]
    if None in on_site:
        return
    for solution in wanted.competition.solutions:
        hashes = wanted.files.part(solution.path).hashes
        if not any(each and each.hashes == hashes for each in on_site):
            message = "The site keeps the solutions that it was first given, and this one is not among them."
            fix = "Its API cannot change them. Participants get the starting kit, which is updated."
            yield finding("site-keeps", message, fix, solution.path)


def stale_scores(site: Site, number: int) -> Iterator[Finding]:
    others = [each for each in site.submissions(number) if each.owner != site.username and each.parent is None]
    scored = [each for each in others if each.status == "Finished"]
    if scored:
        message = f"The site does not score earlier submissions again. Entries with an old score: {len(scored)}."
        fix = "`pull` and `rank` show whose score would change. A rerun on the site uses up each participant's caps."
        yield finding("site-scores-stale", message, fix, ".")


def namesakes(site: Site, number: int, title: str) -> Iterator[Finding]:
    others = [each.id for each in site.own_competitions() if each.title == title and each.id != number]
    if others:
        message = f"You have other competitions with this title: {', '.join(map(str, sorted(others)))}."
        fix = "Each new zip becomes a new competition. To update one instead, give --competition ID."
        yield finding("site-namesake", message, fix, ".")
