"""The commands that are flows. The command line, the deployments and batch manifests are all made from this table.

Requests and flows are given by name, and imported only when they are used, so that `--help` and `validate` are quick.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from autocodabench.core.results import Result
    from autocodabench.procedures.request import Request


class Command(NamedTuple):
    """One flow: its line in `--help`, where its request and its function are, and its deployment."""

    summary: str
    request_name: str
    flow_name: str
    in_manifests: bool = True
    deployment: str = "served"  # its name in the UI

    @property
    def request(self) -> "type[Request]":
        request: type[Request] = resolve_name(self.request_name)
        return request

    @property
    def result(self) -> "type[Result]":
        return self.request.result_type


COMMANDS = {
    "plan": Command(
        "Have a model write a plan from an idea or a proposal.",
        "autocodabench.procedures.plan:PlanRequest",
        "flows.plan:plan",
        deployment="plan-a-competition",
        in_manifests=False,
    ),
    "build": Command(
        "Write a bundle from a plan, prove it and zip it.",
        "autocodabench.procedures.build_request:BuildRequest",
        "flows.build:build",
        deployment="build-a-bundle",
    ),
    "check": Command(
        "Validate, run and zip a copy of any bundle.",
        "autocodabench.procedures.check:CheckRequest",
        "flows.check:check",
        deployment="check-a-bundle",
    ),
    "score": Command(
        "Run a submission, unchanged, as the platform would.",
        "autocodabench.procedures.score:ScoreRequest",
        "flows.score:score",
        deployment="score-a-submission",
    ),
    "reformat": Command(
        "Port a submission to a bundle, and score it.",
        "autocodabench.procedures.reformat:ReformatRequest",
        "flows.reformat:reformat",
        deployment="reformat-a-submission",
    ),
    "publish": Command(
        "Put a proven zip on a site, or update a competition.",
        "autocodabench.procedures.publish_request:PublishRequest",
        "flows.publish:publish",
        deployment="publish-a-zip",
        in_manifests=False,
    ),
    "pull": Command(
        "Fetch a competition's bundle, submissions and scores.",
        "autocodabench.procedures.pull:PullRequest",
        "flows.pull:pull",
        deployment="pull-a-competition",
        in_manifests=False,
    ),
    "rank": Command(
        "Score a folder of submissions, and rank them.",
        "autocodabench.procedures.rank_request:RankRequest",
        "flows.rank:rank",
        deployment="rank-submissions",
        in_manifests=False,
    ),
    "approach": Command(
        "Run one experiment against a hidden grader.",
        "autocodabench.procedures.experiment_requests:ApproachRequest",
        "flows.approach:approach",
        deployment="try-an-approach",
    ),
    "search": Command(
        "Run rounds of approaches side by side, and rank them.",
        "autocodabench.procedures.experiment_requests:SearchRequest",
        "flows.search:search",
        deployment="search-approaches",
    ),
    "batch": Command(
        "Run many experiments, and rerun only what changed.",
        "autocodabench.batch.request:BatchRequest",
        "flows.batch:batch",
        deployment="run-a-batch",
        in_manifests=False,
    ),
}
EARLIER_DEPLOYMENT = "local"  # what every served deployment was called. Programs may still run it by that name.
IN_MANIFESTS = [name for name, command in COMMANDS.items() if command.in_manifests]
