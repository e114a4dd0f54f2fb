"""The parts of a run folder that are treated differently from the rest."""

from fnmatch import fnmatchcase

from autocodabench.core.runs.records import EVENTS, REPORT, RESULT

EVERY_RUN = (RESULT, REPORT, EVENTS)
# An experimenter writes here as it pleases, links and gigabytes too, so these are owned whole and never read.
WORKSPACE = ("approach_details", "controller", "eval", "inputs", "round_state", ".time")

KEPT_ON_RESUME = (EVENTS, "transcripts")
REPLACED = "replaced"  # what an update took off a site, which may have no other copy
SCORED_ENTRIES = "scored_entries"  # the next ranking takes from it what has not changed
STEPS = ".autocodabench.steps"  # likewise for the next build or check. It checks its own contents.
KEPT_ALWAYS = ("last_batch.json", REPLACED, SCORED_ENTRIES, STEPS)  # the next batch compares itself with the first


def is_bundle(name: str) -> bool:
    return name.startswith("bundles/") and not name.endswith(".zip")


def invites_edits(name: str) -> bool:
    """Whether this is code that a user may well go on working in."""
    return is_bundle(name) or fnmatchcase(name, "attempt_[0-9]*")
