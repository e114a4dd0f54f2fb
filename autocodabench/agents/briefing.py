"""What an experimenter is told at the start of an iteration, be it our own loop or a coding agent."""

import json

from autocodabench.agents.conversation import prompt
from autocodabench.experiments.approach import Approach
from autocodabench.experiments.ledger import Entry
from autocodabench.experiments.shell import Shell

_MEMORY = """
echo Log:; tail -n 30 experiment_log.md; echo
echo Commits:; git -C code log -20 --oneline 2>/dev/null || echo none; echo
echo Files:; find code /workspace/inputs/initial_code /data -maxdepth 1 -type f 2>/dev/null | head -n 40; echo
echo "Cores, shared with others: $(nproc)"
echo Packages: $(pip list --format=freeze 2>/dev/null | head -n 150)
"""


def instructions(approach: Approach) -> str:
    return prompt(
        "experimenter",
        id=approach.id,
        earlier=approach.earlier.approach_ids,
        gpus=bool(approach.setup.gpus),
        network=approach.setup.sandbox.limits.network,
    )


def brief(approach: Approach, shell: Shell, notes: list[str]) -> str:
    memory = shell.run(["sh", "-c", f"cd {approach.workspace.inside}; {_MEMORY}"], 30, quiet=True).output[-6000:]
    return prompt(
        "experiment-brief",
        approach=approach,
        problem=approach.setup.problem,
        best=_in_brief(approach.ledger.best),
        last=_in_brief(approach.ledger.last),
        memory=memory,
        notes=notes,
        warning=approach.budget.warning,
    )


def _in_brief(entry: Entry | None) -> str | None:
    if entry is None:
        return None
    keys = ("score", "valid", "description", "notes", "error", "code_git_hash")
    return json.dumps({key: entry[key] for key in keys})[:3000]
