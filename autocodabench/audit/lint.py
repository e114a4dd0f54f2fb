"""All static checks of a bundle: the site's own, and ours on top. Needs neither Docker nor Prefect."""

from autocodabench.audit.design import check_design
from autocodabench.audit.exposure import check_exposure
from autocodabench.audit.keys import check_keys
from autocodabench.audit.leaks.search import check_leaks
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.contents import omission_findings
from autocodabench.codabench.checks.reading import Lint, read_bundle
from autocodabench.codabench.checks.schedule import check_ended
from autocodabench.core.results import tidy

# Each takes the bundle's files and its competition, and yields findings.
CHECKS = (check_design, check_exposure, check_leaks, omission_findings, check_keys)


def lint(tree: Tree) -> Lint:
    read = read_bundle(tree)
    if read.root is None:
        return read
    found = list(read.findings)
    for check in CHECKS:
        found += check(read.root, read.competition)
    found += check_ended(read.competition.phases)
    return Lint(read.competition, tidy(found), read.root)
