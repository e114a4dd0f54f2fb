"""CUDA's rules, with made-up GPUs and a stand-in for PyTorch that keeps those rules."""

from pathlib import Path

import pytest
from experiments import EVALUATOR, ledger, reports, run
from gpu_slots import IMPORT, slots
from helpers import write

from autocodabench.sandbox.protocol import Mount

pytestmark = pytest.mark.usefixtures("prefect_server")
# CUDA reads the visible devices once, and does not survive a fork.
TORCH = """
import os, types
version, started, calls = types.SimpleNamespace(cuda="13"), {}, []

class cuda:
    def init():
        started.setdefault("by", (os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]))
        if started["by"][0] != os.getpid() and started["by"][1]:
            raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
        return started["by"][1]
    def is_available():
        by_nvml = os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK") == "1"
        return bool(os.environ["CUDA_VISIBLE_DEVICES"] if by_nvml else cuda.init())
    is_initialized = lambda: bool(started)
    synchronize = lambda device: calls.append("synchronize")
    empty_cache = lambda: calls.append("empty_cache")
    memory_reserved = lambda device: 8_800_000_000
"""


@pytest.fixture
def with_gpus(monkeypatch):
    monkeypatch.setattr("pynvml.nvmlDeviceGetCount", lambda: 0)
    return lambda ids: monkeypatch.setenv("AUTOCODABENCH_GPUS", ids)


def test_cuda_is_started_only_where_it_can_work(with_gpus, monkeypatch):
    with_gpus("21,22")
    libraries = write("libraries", {"torch.py": TORCH, "extension.py": "import torch; torch.cuda.init()"})
    mounts = "autocodabench.experiments.setup.requirement_mounts"
    monkeypatch.setattr(mounts, lambda *_: [Mount(libraries.absolute(), "/requirements")])
    evaluator = "import extension, torch\n" + EVALUATOR.replace('["x"]}', '["x"], "message": torch.cuda.init()}')
    code = f"""{IMPORT}
import torch
report(torch.cuda.is_available())
with gpu_session([21], ID):
    report([torch.cuda.init(), score(1)])
report(torch.calls)
try:
    with gpu_session([22], ID): pass
except RuntimeError as error:
    report(str(error))
early = f"import torch, gpu_helpers; torch.cuda.init(); gpu_helpers.gpu_session([21], {{ID!r}}).__enter__()"
report(subprocess.run([sys.executable, "-c", early], capture_output=True, text=True).stderr)
"""
    result = run(code, evaluator)
    before, inside, calls, moved, early = reports(result.approach_dir)
    assert (before, inside, calls) == (False, ["21", [1, True]], ["synchronize", "empty_cache"])
    assert "cannot move to [22]" in moved and "nothing may ask it before the block" in early
    assert result.best["notes"] == "21" and (slots(21), slots(22)) == ((0, 1), (0, 1))
    assert "still holds 8,800 MB" in Path(result.approach_dir, "logs/agent_run.log").read_text()


def test_gpu_run_has_a_container_of_its_own_which_ends_with_its_slot(with_gpus):
    with_gpus("23,24")
    code = f"""{IMPORT}
if sys.argv[1:]:
    report([os.environ["CUDA_VISIBLE_DEVICES"], os.path.exists("/tmp/mine"), [each["locked_by"] for each in get_gpu_info()]])
    score(1)
    sys.exit("failed")
open("/tmp/mine", "w")
ran = gpu_run([24], [sys.executable, __file__, "inside"])
report([ran.returncode, ran.stdout, [each["locked_by"] for each in get_gpu_info()]])
subprocess.Popen([sys.executable, "-c", f"import gpu_helpers; gpu_helpers.gpu_run([23], 'touch {{HOME}}/began; sleep 999')"])
while not (HOME / "began").exists(): time.sleep(0.1)
"""
    evaluator = "import os\n" + EVALUATOR.replace('["x"]}', '["x"], "message": os.environ["CUDA_VISIBLE_DEVICES"]}')
    result = run(code, evaluator, time_limit="30m", id="me")
    assert reports(result.approach_dir) == [["24", False, [None, "me"]], [1, "failed\n", [None, None]]]
    assert (ledger(result)[0]["notes"], slots(23)) == ("24", (0, 1))
