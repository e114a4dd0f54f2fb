import pytest
from helpers import tiny_bundle

from autocodabench.core.paths import lies_in_any
from autocodabench.procedures.chosen_task import ChosenTask
from autocodabench.procedures.given_bundle import GivenBundle


def with_second_task(competition):
    (first,) = competition["tasks"]
    competition["tasks"].append(first | {"index": 1, "name": "U", "scoring_program": "scoring_2"})
    competition["phases"][0]["tasks"].append(1)


def test_a_fault_in_a_part_with_a_longer_name_stops_only_its_own_task():
    given = GivenBundle(str(tiny_bundle({"scoring_2/metadata.yaml": "command: python3 gone.py"}, with_second_task)))
    assert [ChosenTask(given, index).can_run for index in "01"] == [True, False]


@pytest.mark.parametrize(("path", "folder"), [("a", "a"), ("a/b.py", "a"), ("a.zip/b.py", "a.zip"), ("/b.py", "")])
def test_a_part_holds_itself_and_its_files(path, folder):
    assert lies_in_any(path, [folder])
