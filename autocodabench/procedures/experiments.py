"""Approach and search: experiments that iterate against a hidden grader."""

import logging
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from autocodabench.core.experiment_results import ApproachResult, Comparison, ExperimentResult
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure
from autocodabench.experiments.approach import Approach, Experimenter
from autocodabench.experiments.gpus import GpuPool, driver_count
from autocodabench.experiments.preflight import Preflight
from autocodabench.experiments.problem import Hypothesis
from autocodabench.experiments.ranking import Finished, Ranking, announce, rank_round
from autocodabench.experiments.setup import Allowance, Setup
from autocodabench.experiments.solver import Solver
from autocodabench.procedures.describing import describe_tools
from autocodabench.procedures.experiment_requests import ExperimentRequest, SearchRequest
from autocodabench.procedures.recording import Run
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.images import obtain_image
from autocodabench.sandbox.protocol import Image

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant

log = logging.getLogger("autocodabench")


def choose_image(run: Run[ExperimentResult], request: ExperimentRequest) -> Image:
    return obtain_image(run.sandbox.images, request.image or OUR_IMAGE)


def prepare_workspace(
    run: Run[ExperimentResult], request: ExperimentRequest, image: Image, gpus: GpuPool | None, *, one_approach: bool
) -> Setup:
    allowance = Allowance(request.seconds, request.max_iterations, request.goal)
    data = request.data_folder
    return Setup(run.folder, run.sandbox, image, request.loaded, data, gpus, allowance, one_approach=one_approach)


def experimenter_for(hypothesis: Hypothesis, request: ExperimentRequest, assistant: "Assistant | None") -> Experimenter:
    # The imports are slow, and most runs have neither an agent nor a model.
    if request.agent and not hypothesis.solver:
        from autocodabench.agents.command_agent import CommandAgent

        return CommandAgent(request.agent, assistant.provider if assistant else None)
    if assistant and not hypothesis.solver:
        from autocodabench.agents.experimenter import ModelExperimenter

        return ModelExperimenter(assistant)
    return Solver()


def propose(
    setup: Setup, request: SearchRequest, round: int, earlier: Ranking, assistant: "Assistant | None"
) -> list[Approach]:
    """A round's approaches. There are none if the model has run out of ideas, and there were earlier rounds."""
    try:
        hypotheses = _hypotheses(setup, request, round, earlier, assistant)
    except Failure as failure:
        if not earlier.finished:
            raise
        log.info("The search ends here. %s", failure)
        return []
    announce(setup, round, hypotheses)
    return [
        Approach(setup, earlier, each.id_in(round), round, each, experimenter_for(each, request, assistant))
        for each in hypotheses
    ]


def _hypotheses(
    setup: Setup, request: SearchRequest, round: int, earlier: Ranking, assistant: "Assistant | None"
) -> list[Hypothesis]:
    """The user's own come first. A model writes those that the round still lacks."""
    written = request.written_for(round)
    lacking = request.per_round - len(written)
    if not assistant or not lacking:
        return written
    from autocodabench.agents.proposer import Wanted, propose_hypotheses

    wanted = Wanted(round, lacking, bool(request.approaches), written, request.solver_path)
    return [*written, *propose_hypotheses(assistant, setup, earlier, wanted)]


def is_worth_another_round(setup: Setup, last_round: list[Approach], assistant: "Assistant | None") -> bool:
    """After a round with no valid result, only a model can do better, by learning from it."""
    if setup.lead.target_reached or any(each.is_only_paused for each in last_round):
        return False
    return bool(assistant) or any(each.ledger.best for each in last_round)


def rank(setup: Setup, earlier: Ranking, approaches: list[Approach]) -> Ranking:
    return rank_round(setup, earlier, approaches[0].round, [each.finished() for each in approaches])


def compare_with(setup: Setup, last_score: float) -> Comparison:
    """Only the problem's own is_better knows which way is worse."""
    assert setup.lead.best, "A run without a valid result has failed already."
    with setup.grader("comparison", setup.mounts) as grader:
        places = grader.rank([setup.lead.best["score"], last_score])  # a tie keeps this order
    return Comparison(last_score=last_score, is_worse=places[0] == 1)


@dataclass
class SearchProgress:
    """What the steps of search have returned so far."""

    assistant: "Assistant | None" = None
    gpus: GpuPool | None = None
    image: Image | None = None
    setup: Setup | None = None
    preflight: Preflight = field(default_factory=Preflight)
    approaches: list[Approach] = field(default_factory=list)  # of the latest round
    ranking: Ranking = field(default_factory=Ranking)
    comparison: Comparison | None = None

    def result(self, *, interrupted: bool) -> ExperimentResult:
        result = ExperimentResult()
        self._describe(result)
        return result

    def _describe(self, result: ExperimentResult) -> None:
        if self.gpus and not driver_count():
            message = (
                "AUTOCODABENCH_GPUS names GPUs, but no NVIDIA driver answers: their slots are held, and no device is"
                " given."
            )
            fix = "Install the driver, or unset the variable."
            result.findings.append(finding("no-gpu-driver", message, fix, "AUTOCODABENCH_GPUS"))
        describe_tools(result, self.image, self.assistant)
        result.comparison = self.comparison
        result.preflight = self.preflight.checks
        result.findings += self.preflight.findings
        if self.setup and (best := self.setup.lead.best):
            result.best = best
            result.best_solution_path = str(self.setup.lead.file)
        for each in self._so_far():
            result.ranking.append(each.standing)
            result.findings += each.findings

    def _so_far(self) -> list[Finished]:
        """The best first, with those that are still running or were cut short."""
        ranking = self.ranking
        unranked = [each for each in self.approaches if each.has_begun and each.id not in ranking.approach_ids]
        if not unranked or not self.setup:
            return ranking.ranked
        places = {best["approach_id"]: place for place, best in enumerate(self.setup.lead.bests)}
        everyone = [*ranking.ranked, *(each.finished() for each in unranked)]
        return sorted(everyone, key=lambda each: places.get(each.standing.approach_id, len(places)))


@dataclass
class ApproachProgress(SearchProgress):
    """What the steps of approach have returned so far."""

    def result(self, *, interrupted: bool) -> ApproachResult:
        result = ApproachResult()
        self._describe(result)
        if self.approaches:
            result.approach_dir = str(self.approaches[0].workspace.folder)
        if result.ranking:
            result.submissions = result.ranking[0].submissions
        return result
