"""What users stored with a release opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import CASES

from autocodabench.agents.conversation import responses_in
from autocodabench.batch.changes import changes_since
from autocodabench.commands import COMMANDS
from autocodabench.core.errors import InputError
from autocodabench.core.results import BatchResult, Usage
from autocodabench.core.runs.records import read_record
from autocodabench.experiments.budget import Budget
from autocodabench.experiments.ledger import Ledger
from autocodabench.ranking.records import HALVES, SCORE, EntryHalves, EntryScore, read_kept

SAMPLES = CASES / "formats" / "1"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/result.json")), ids=lambda path: path.parent.name)
def test_a_result_loses_nothing(path):
    stored = read_record(path)
    opened = COMMANDS[read_record(path.with_name("run.json"))["command"]].result.model_validate(stored).as_json()
    assert {key: opened[key] for key in stored} == stored


def test_a_ledger_and_its_clock_resume():
    folder = shutil.copytree(SAMPLES / "approach", Path("approach"))
    ledger = Ledger(folder, lambda scores: [scores.index(max(scores))])
    assert (ledger.count, ledger.best) == (3, read_record(folder / "result.json")["best"])
    assert 300 < Budget(480, folder / "state.json", folder).left < 330


def test_the_last_batch_is_compared_with():
    folder = shutil.copytree(SAMPLES / "batch", Path("batch"))
    result = BatchResult.model_validate(read_record(folder / "result.json"))
    result.experiments[0].status = "fail"
    changes = changes_since(folder / "last_batch.json", result.experiments)
    assert [each.kind for each in changes] == ["newly failing"]


def test_a_ranked_entry_is_not_scored_again():
    for name, kind in ((SCORE, EntryScore), (HALVES, EntryHalves)):
        stored = read_record(SAMPLES / "rank" / name)
        assert read_kept(SAMPLES / "rank" / name, kind).model_dump(include=set(stored)) == stored


def test_a_transcript_replays():
    assert (
        len(responses_in(SAMPLES / "model/repairer.jsonl"))
        == Usage(**read_record(SAMPLES / "model/usage.json")).requests
        == 1
    )


def test_a_record_of_a_later_release_is_refused():
    Path("run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer"):
        read_record(Path("run.json"))
