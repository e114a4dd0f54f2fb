"""A live competition beside a bundle: what differs, and that an update changes that alone."""

import json
from pathlib import Path

import pytest
from helpers import CASES
from sites import IN_PERCENT, client, compare, create, live_bundle, writes, zip_of

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.publishing.leftovers import left_as_they_are
from autocodabench.publishing.updating import apply_changes, save_replaced


def setting(*place, value):
    def edit(competition):
        for step in place[:-1]:
            competition = competition[step]
        competition[place[-1]] = value

    return edit


def without_public_data(competition):
    del competition["phases"][0]["public_data"]


def update(site, number, bundle):
    before = compare(site, number, bundle)
    save_replaced(client(site), before, Path("saved"))
    apply_changes(client(site), before.differences, Path("scratch"))
    return [each.change.what for each in before.differences]


@pytest.fixture
def number(site):
    return create(site, zip_of(live_bundle(folder="first")))


def test_a_new_competition_agrees_with_its_bundle(site, number):
    comparison = compare(site, number, Path("first"))
    assert (comparison.differences, comparison.notes, list(left_as_they_are(comparison))) == ([], [], [])


def test_so_does_a_bundle_from_elsewhere(site):
    bundle = CASES / "bundles/tumours"
    assert (
        compare(site, create(site, zip_of(Tree.of(bundle).extract(Path("copy").absolute()))), bundle).differences == []
    )


CHANGES = {
    "title": ({}, setting("title", value="Renamed")),
    "terms": ({"terms.md": "Be kind."}, None),
    "docker_image": ({}, setting("docker_image", value="you/name:2")),
    "registration_auto_approve": ({}, setting("registration_auto_approve", value="yes")),
    "page 'Data'": ({"data.md": "Five rows."}, None),
    "page 'Data', title": ({}, setting("pages", 1, "title", value="Rows")),
    "page 'New'": ({}, lambda each: each["pages"].insert(1, {"title": "New", "file": "terms.md"})),
    "the order of the pages": ({}, lambda each: each["pages"].reverse()),
    "phase 'Feedback', end": ({}, setting("phases", 0, "end", value="2037-01-15 12:30:00")),
    "phase 'Final', end": ({}, setting("phases", 1, "end", value="2038-01-01 00:00:00")),
    "phase 'Final', max_submissions_per_person": ({}, setting("phases", 1, "max_submissions", value=0)),
    "phase 'Final', hide_output": ({}, setting("phases", 1, "hide_output", value=True)),
    "phase 'Feedback', public_data": ({"public/more.txt": "5"}, None),
    "phase 'Final', starting_kit": ({}, setting("phases", 1, "starting_kit", value="public")),
    "task 'Last', reference_data": ({"final/labels.txt": "1\n1\n1\n1\n"}, None),
    "task 'Last', input_data": ({}, setting("tasks", 1, "input_data", value="public")),
    "task 'T', ingestion_only_during_scoring": ({}, setting("tasks", 0, "ingestion_only_during_scoring", value=True)),
    "task 'Last', name": ({}, setting("tasks", 1, "name", value="Hidden")),
}


@pytest.mark.parametrize("what", CHANGES)
def test_each_change_is_seen_alone_and_made(site, number, what):
    bundle = live_bundle(*CHANGES[what])
    assert update(site, number, bundle) == [what]
    assert compare(site, number, bundle).differences == []


def test_a_file_that_the_bundle_drops_is_saved_and_removed(site, number):
    assert update(site, number, live_bundle(edit=without_public_data)) == ["phase 'Feedback', public_data"]
    assert site.competition(number)["phases"][0]["public_data"] is None
    assert [list(Tree.of(path).files) for path in Path("saved").glob("*.zip")] == [["rows.txt"]]


@pytest.mark.parametrize("serves_single_files", [True, False])
def test_an_update_erases_nothing(site, number, serves_single_files):
    site.serves_single_files = serves_single_files
    about, data = site.competition(number)["pages"]
    pages = [about, {"title": "News", "content": "Added in the editor.", "index": 1}, data | {"index": 2}]
    site.edit_competition(number, pages=pages, whitelist_emails=["a@example.org"], reward="A cake")
    before = site.competition(number)
    tasks_before = [site.task(phase["tasks"][0]["id"]) for phase in before["phases"]]

    changed = update(site, number, live_bundle(IN_PERCENT | {"data.md": "Five rows."}))

    assert changed == ["page 'Data'", "task 'T', scoring_program", "task 'Last', scoring_program"]
    after = site.competition(number)
    assert after["pages"] == [*before["pages"][:2], before["pages"][2] | {"content": "Five rows."}]
    assert {key for key in before if before[key] != after[key]} == {"pages", "phases"}
    for task in tasks_before:
        assert {key for key, value in site.task(task["id"]).items() if task[key] != value} == {"scoring_program"}
    saved = json.loads(Path("saved/before.json").read_text())
    assert [page["content"] for page in saved["competition"]["pages"]][1:] == ["Added in the editor.", "Four rows."]
    assert before["secret_key"] not in json.dumps(saved)
    assert {Tree.of(Path("saved", name)).digest for name in saved["files"]} == {Tree.of(Path("first/scoring")).digest}


FIXED = {
    "phases and tasks": (True, lambda each: each["phases"].pop()),
    "the leaderboard's columns": (True, setting("leaderboards", 0, "columns", 0, "key", value="score")),
    "column 'accuracy', sorting": (False, setting("leaderboards", 0, "columns", 0, "sorting", value="asc")),
    "leaderboard, submission_rule": (False, setting("leaderboards", 0, "submission_rule", value="Add")),
}


@pytest.mark.parametrize("what", FIXED)
def test_what_the_api_cannot_change_is_named(site, number, what):
    blocks, edit = FIXED[what]
    (difference,) = compare(site, number, live_bundle(edit=edit)).differences
    assert (difference.change.what, difference.change.can_change, difference.blocks) == (what, False, blocks)


def test_phases_that_come_to_share_a_task_are_another_layout(site, number):
    (difference,) = compare(site, number, live_bundle(edit=setting("phases", 1, "tasks", value=[0]))).differences
    assert difference.blocks


def test_a_task_of_another_competition_too_is_not_changed(site, number):
    key = site.competition(number)["phases"][0]["tasks"][0]["key"]
    create(site, zip_of(live_bundle(edit=setting("tasks", 0, value={"index": 0, "key": key}), folder="other")))
    differences = compare(site, number, live_bundle(IN_PERCENT)).differences
    assert [each.change.what for each in differences if each.blocks] == ["task 'T'"]


def test_a_changed_solution_is_said_to_stay(site, number):
    comparison = compare(site, number, live_bundle({"solution/predictions.txt": "1\n1\n1\n1\n"}))
    assert [each.file for each in left_as_they_are(comparison)] == ["solution"]


def test_comparing_changes_nothing(site, number):
    site.requests.clear()
    assert compare(site, number, live_bundle(IN_PERCENT)).differences
    assert writes(site) == []
