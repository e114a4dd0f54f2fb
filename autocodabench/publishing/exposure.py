"""Looking at a public competition as anyone would, to see whether its hidden data can be had."""

from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import SiteFault
from autocodabench.codabench.site.replies import SiteCompetition
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing


def look_as_anyone(site: Site, live: SiteCompetition) -> list[Finding]:
    """Only this competition is looked at, and nothing of it is fetched."""
    hidden_parts = ["reference_data"] if live.value("make_input_data_available") else ["reference_data", "input_data"]
    anyone = site.as_anyone()
    exposed = []
    try:
        shown = anyone.all_that_is_shown(live.id)
        for task in live.tasks:
            detail = site.task(task)
            for part in hidden_parts:
                dataset = detail.value(part)
                if dataset and dataset.key in shown and anyone.address_of(dataset.key):
                    exposed.append(f"the {part} of '{task.name}'")
    except SiteFault as fault:
        message = f"Whether anyone can fetch the hidden data could not be seen. {fault}"
        return [finding("site-exposes", message, "Run this again.", ".")]
    if not exposed:
        return []
    message = f"On this site, anyone can fetch {listing(exposed)}, without logging in."
    fix = "Tell the site's administrators. Until it is mended, keep the competition private, or expect a leak."
    return [finding("site-exposes", message, fix, ".")]
