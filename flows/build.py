"""Build: from a plan or a spec to a zip that is proven to run."""

from typing import Literal

from autocodabench.audit.accepting import FailOn
from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.results import BundleResult
from autocodabench.procedures.auditing import require_no_warnings
from autocodabench.procedures.build import choose_image, needs_answers, open_bench, require_understood
from autocodabench.procedures.build_progress import BuildProgress
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.passed_zips import remember_zip
from autocodabench.procedures.pasted import plan_path
from tasks.bundles import (
    answer_questions,
    equip_author,
    find_data,
    lock_plan,
    probe_scorers,
    prove,
    review_pages,
    validate_bundle,
    write_bundle,
    write_with_model,
    zip_bundle,
)
from tasks.defining import flow_of
from tasks.models import assistant_for
from tasks.session import earlier_result, session

__all__ = ["build"]


@flow_of(BuildRequest)
def build(
    plan: str = "",
    *,
    plan_text: str = "",
    data: str = "",
    assets: str = "",
    model: str = "",
    author: Literal["auto", "model"] = "auto",
    strict: bool = False,
    quick: bool = False,
    fail_on: FailOn = "error",
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> BundleResult:
    """Write a Codabench bundle from a plan or a spec, run its baseline and notebook, and zip it if both pass.

    Args:
        plan: The path of a plan or a spec, such as plans/wine.md, or of a run folder that holds one.
        plan_text: Or the plan or spec itself, pasted here. This is a whole spec to try: {spec: 1, title: Wine, task:
            classification, data: {source: sklearn.datasets.load_wine()}, metrics: [{name: accuracy}]}
        data: The folder that holds the plan's data file. Empty: the plan's own folder, or for a pasted
            plan the one that the flows are served from.
        assets: A folder with your own logo, terms and pages.
        model: A model for what the rules cannot do, such as anthropic:claude-sonnet-5-5.
        author: With "model", the model writes the bundle even where the compiler could.
        strict: Also stop on sentences of the plan that were not interpreted.
        quick: Skip the scorer's probes and the review of the pages.
        fail_on: With "warning", one that is not accepted stops the zip.
        out: The run folder. Empty: runs/<name of the input>.
        image: A Docker image to use in place of the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Wait for a free GPU, and give it to the containers.
        force: Run even if nothing has changed since the last run.
    """
    request = BuildRequest(
        plan=plan_path(plan, plan_text),
        data=data,
        assets=assets,
        model=model,
        author=author,
        strict=strict,
        quick=quick,
        fail_on=fail_on,
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, BundleResult):
        return earlier
    done = BuildProgress(request)
    with session(request, done) as run:
        done.assistant = assistant = assistant_for(run, request)
        done.locked = locked = lock_plan(run, request)
        if needs_answers(request, locked.reading):
            done.beyond = answer_questions(request, locked, assistant)
        require_understood(done)
        sources = find_data(request, locked)
        done.image = choose_image(run, request, locked.reading)
        if not done.is_for_author:
            done.compiled = write_bundle(run, request, locked.reading, sources, done.image, assistant)
        if done.compiled:
            done.bench = open_bench(run, request, locked, done.image, assistant)
        else:  # the plan is beyond the rules
            done.author = equip_author(run, request, locked, sources, done.image, assistant)
            done.bench = done.author.bench
            write_with_model(assistant, done.author)
        validate_bundle(done.bench)
        prove(done.bench)
        if not request.is_quick:
            done.audited.audit = probe_scorers(done.bench)
        if not request.is_quick and done.assistant:
            done.audited.remarks = review_pages(done.bench, done.assistant)
        require_no_warnings(request, done.result(interrupted=False))
        done.zipped = zip_bundle(done.bench)
    remember_zip(run.result)
    return run.result
