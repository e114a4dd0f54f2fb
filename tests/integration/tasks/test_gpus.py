"""GPU slots, on a real Prefect server. The GPUs are only numbers here: no test needs a device."""

from pathlib import Path

import httpx
import pytest
from experiments import EVALUATOR, idea, lines, problem, reports, solver
from gpu_slots import IMPORT, slots
from helpers import cli, tiny_bundle
from prefect.client.orchestration import SyncPrefectClient

from autocodabench.core.errors import MachineError
from autocodabench.sandbox.backend import open_sandbox
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.outcome import Limits
from autocodabench.sandbox.protocol import Program
from flows.approach import approach
from tasks.gpus import SERVER_LABEL, PrefectGpus, one_gpu

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_gpus_are_hidden_until_held_and_the_grader_gets_exactly_those(monkeypatch):
    code = f"""{IMPORT}
def raised(**options):
    try:
        with gpu_session(**options): pass
    except Exception as error:
        return type(error).__name__

report([os.environ["CUDA_VISIBLE_DEVICES"], get_gpu_info()[0], raised(gpu_ids=[9], approach_id=ID), raised(gpu_ids=[10]), raised(gpu_ids=[10], approach_id="other")])
with gpu_session([11], ID) as held:
    report([held, os.environ["CUDA_VISIBLE_DEVICES"], raised(gpu_ids=[10, 11], approach_id=ID, timeout=0), [each["locked_by"] for each in get_gpu_info()]])
    score(1)
score(2)
subprocess.call([sys.executable, "-c", f"import gpu_helpers, os\\nwith gpu_helpers.gpu_session([10], '{{ID}}'): os._exit(1)"])
report([os.environ["CUDA_VISIBLE_DEVICES"], raised(gpu_ids=[10, 11], approach_id=ID, timeout=20)])
"""
    monkeypatch.setenv("AUTOCODABENCH_GPUS", "10,11")
    monkeypatch.setattr("pynvml.nvmlDeviceGetCount", lambda: 0)
    evaluator = "import os\n" + EVALUATOR.replace('["x"]}', '["x"], "message": os.environ["CUDA_VISIBLE_DEVICES"]}')
    result = approach(str(problem(evaluator)), str(idea()), "2m", solver=str(solver(code)), max_iterations=1, id="me")
    assert reports(result.approach_dir) == [
        [
            "",
            {"id": 10, "locked_by": None, "memory_used_pct": 0, "memory_total_mb": 0},
            "ValueError",
            "ValueError",
            "ValueError",
        ],
        [[11], "11", "GpuUnavailableError", [None, "me"]],
        ["", None],
    ]
    assert [each["notes"] for each in lines(Path(result.approach_dir, "intermediate_results.jsonl"))] == ["11", ""]
    assert (slots(10), slots(11)) == ((0, 1), (0, 1))


def test_a_dead_holders_containers_go_first_and_another_servers_are_respected(monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_GPUS", "12")
    pool, other = PrefectGpus(open_sandbox(Limits.of())), open_sandbox(Limits.of())
    PrefectGpus(other)
    other.labels["autocodabench.gpu-12"] = "1"
    with other.start(Program(OUR_IMAGE, ["sleep", "99"])) as container:
        pool.try_hold([12], "me")()
        assert container.removed()
    other.labels[SERVER_LABEL] = "another"
    with other.marker(OUR_IMAGE, {}), pytest.raises(MachineError, match="another Prefect server"):
        pool.try_hold([12], "me")
    assert slots(12) == (0, 1)


def test_a_busy_database_does_not_end_the_wait_for_a_gpu(monkeypatch):
    take, refusals = SyncPrefectClient.increment_concurrency_slots_with_lease, [httpx.Response(503)]

    def busy_at_first(*arguments):
        if refusals:
            raise httpx.HTTPStatusError("busy", request=None, response=refusals.pop())
        return take(*arguments)

    monkeypatch.setenv("AUTOCODABENCH_GPUS", "19")
    monkeypatch.setattr(SyncPrefectClient, "increment_concurrency_slots_with_lease", busy_at_first)
    with one_gpu(open_sandbox(Limits.of()), "me"):
        assert (refusals, slots(19)) == ([], (1, 1))


def test_a_bundle_flow_takes_one_slot_and_never_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_GPUS", "13,14")
    first, second = open_sandbox(Limits.of()), open_sandbox(Limits.of())
    with one_gpu(first, "a"), one_gpu(second, "b"):
        assert (first.limits.gpus, second.limits.gpus, slots(13)) == ((13,), (14,), (1, 1))
    done = cli("score", tiny_bundle(), "bundle/solution", "--gpu")
    assert (done.returncode, slots(13)) == (3, (0, 1)) and "cannot give a container a GPU" in done.stderr
