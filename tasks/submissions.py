"""The steps of score and reformat, as tasks."""

from autocodabench.procedures import reformat, score
from autocodabench.proof.adapter import Adapter
from tasks.retrying import AttemptFailed, step, until_passed

run_submission = step(score.run_submission)
require_scores = step(score.require_scores)
probe_image = step(reformat.probe_image)
learn_interface = step(reformat.learn_interface)
require_verified = step(reformat.require_verified)


def adapt(adapter: Adapter) -> None:
    try:
        until_passed(adapter.loop, "adapt")
    except AttemptFailed:
        raise adapter.failure() from None
