"""What rank makes of its folder, phase and task, before any container runs."""

from pathlib import Path

import pytest
from helpers import write, zipped
from rankings import pulled_folder, results_bundle, site_entry, with_final_phase

from autocodabench.core.errors import InputError
from autocodabench.core.results import Failure
from autocodabench.procedures.rank import ChosenPhase
from autocodabench.procedures.rank_request import RankRequest


def chosen_phase(submissions, **options):
    if not Path("bundle").exists():
        results_bundle(edit=with_final_phase)
    request = RankRequest(bundle="bundle", submissions=str(submissions), **options)
    assert request.fingerprint
    return ChosenPhase(request)


def test_the_bundle_and_the_runs_are_no_entries_and_names_stay_apart():
    write(".", {"a/p.csv": "1", "a.zip": zipped({"p.csv": "2"}), "b.ZIP": b"", "__MACOSX/x": "", "runs/old/x": ""})
    assert [entry.name for entry in chosen_phase(".").contest.entries] == ["a", "a.zip", "b"]


@pytest.mark.parametrize(
    ("submissions", "options", "said"),
    [
        ("", {}, "needs a folder of submissions"),
        ("absent", {}, "does not exist"),
        ("entries/a/p.csv", {}, "is a file"),
        ("entries/a", {}, "holds no submission"),
        ("damaged", {}, "pulled.json .* is damaged"),
        ("entries", {"phase": "Finale"}, "Did you mean 'Final'"),
        ("entries", {"task": "7"}, "no task 7"),
        ("entries", {"concurrency": -1}, "--concurrency"),
    ],
)
def test_bad_input_is_named(submissions, options, said):
    write(".", {"entries/a/p.csv": "1", "damaged/pulled.json": "{", "damaged/bundle.zip": b""})
    with pytest.raises(InputError, match=said):
        chosen_phase(submissions, **options)


@pytest.mark.parametrize("broken", [{"competition.yaml": "title: x"}, {"scoring/metadata.yaml": "command: 'a"}])
def test_a_bundle_that_cannot_score_is_refused(broken):
    results_bundle(broken)
    with pytest.raises(Failure, match="The bundle is not valid"):
        chosen_phase(write("entries", {"a/p.csv": "1"}))


def test_the_last_phase_with_entries_is_ranked():
    pulled = pulled_folder([site_entry(1, "ann", 0.9, phase=11)], [1], [])
    assert [chosen_phase(pulled, phase=phase).contest.phase.name for phase in ("", "0", "feedback")] == ["Feedback"] * 3
    with pytest.raises(InputError, match="Nothing was submitted to the phase 'Final'"):
        chosen_phase(pulled, phase="Final")


def test_another_competitions_bundle_is_refused():
    results_bundle()
    with pytest.raises(InputError, match="Give that competition's bundle"):
        chosen_phase(pulled_folder([site_entry(1, "ann", 0.9)], [], [1]))


def test_no_pulled_file_is_read_from_outside_the_folder():
    entries = [site_entry(1, "ann", 1, file="../outside.zip"), site_entry(2, "bob", 1), site_entry(3, "cy", file=None)]
    pulled = pulled_folder(entries, [], [1, 2])
    (pulled / entries[1].file).unlink()
    (pulled / entries[1].file).symlink_to(Path("outside.zip").absolute())
    assert all(entry.skipped and not entry.path for entry in chosen_phase(pulled).contest.entries)
