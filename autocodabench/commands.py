"""Each flow's request, by the name of its command."""

from autocodabench.experiments.requests import ApproachRequest, SearchRequest
from autocodabench.requests import BuildRequest, CheckRequest, ReformatRequest, Request, ScoreRequest

REQUESTS: dict[str, type[Request]] = {
    each.command: each
    for each in (BuildRequest, CheckRequest, ScoreRequest, ReformatRequest, ApproachRequest, SearchRequest)
}
