"""The order of a leaderboard and who is on it, as in Codabench's serializers and strategies."""

from pathlib import Path

import pytest
from rankings import site_entry

from autocodabench.codabench.bundle.competition import Competition, Phase
from autocodabench.codabench.pulled import PulledPhase
from autocodabench.core.results import Column
from autocodabench.ranking.board import leaderboard
from autocodabench.ranking.entries import Entry
from autocodabench.ranking.phases import Contest


def column(index, key, **more):
    return Column(index=index, key=key, title=key, **more)


COLUMNS = [column(0, "hidden", hidden=True), column(1, "main"), column(2, "loss", sorting="asc")]


def ranks(submitted, rule="", on_site=(), columns=COLUMNS, failed=(), skipped=()):
    """Each of `submitted` is an owner and, for each task, the values of the columns. With a rule, they were pulled."""
    entries, scores = [], {}
    for id, (owner, *tasks) in enumerate(submitted, 1):
        site = site_entry(id, owner, None if id in failed else 0) if rule else None
        entries.append(Entry(f"{id}", Path(), "Gone." if id in skipped else None, site))
        if tasks and id not in skipped:
            keys = [each.key for each in columns]
            scores[entries[-1]] = {str(n): dict(zip(keys, each, strict=False)) for n, each in enumerate(tasks)}
    site = PulledPhase(id=12, name="Final", tasks=["0"], leaderboard=list(on_site)) if rule else None
    contest = Contest(Phase("Final", None, None, None, [0]), [], entries, site)
    board = leaderboard(Competition(columns=columns, primary_index=1), contest, rule, scores)
    return {int(entry.name): place.rank for entry, place in board.items()}


def test_the_primary_column_ranks_unrounded_and_shown_columns_break_ties():
    submitted = [("a", (9, 0.5, 2)), ("b", (0, 0.5, 1)), ("c", (0, 0.5001, 3)), ("d", (5, 0.5, 1))]
    assert ranks(submitted) == {3: 1, 2: 2, 4: 2, 1: 4}
    assert ranks(submitted, "Force_Latest_Multiple") == {3: 1, 2: 2, 4: 3, 1: 4}  # the older of two equals


def test_a_primary_column_may_ascend():
    columns = [column(0, "other"), column(1, "main", sorting="asc")]
    assert ranks([("a", (0, 2)), ("b", (0, -1))], columns=columns) == {2: 1, 1: 2}


SEVERAL = [("a", (0, 0.9, 0)), ("a", (1, 0.9, 0)), ("a", (0, 0.2, 0)), ("b", (0, 0.5, 0)), ("b",)]


@pytest.mark.parametrize(
    ("rule", "on_site", "expected"),
    [
        ("Add", [1], {1: 1}),
        ("Add_And_Delete_Multiple", [3, 1, 5], {1: 1, 3: 2}),
        ("Force_Last", [5, 3], {4: 1, 3: 2}),  # the site's choice for b fails here
        ("Force_Last", [1, 4], {1: 1, 4: 2}),  # on the site, the first that a sent was the last to finish
        ("Force_Best", [1, 4], {2: 1, 4: 2}),  # a hidden column counts in choosing an owner's best
    ],
)
def test_the_rule_says_who_is_on_the_board(rule, on_site, expected):
    assert ranks(SEVERAL, rule, on_site) == expected


def test_an_entry_that_a_mended_scorer_takes_becomes_the_last():
    assert ranks(SEVERAL, "Force_Last", [2, 4], failed=[3, 5]) == {4: 1, 3: 2}


def test_no_other_entry_stands_in_for_one_whose_file_is_gone():
    assert ranks(SEVERAL, "Force_Last", [4, 3], skipped=[3]) == {4: 1}


def test_with_several_tasks_an_entry_stands_where_its_best_task_does():
    assert ranks([("a", (0, 0.8, 0), (0, 0.8, 0)), ("b", (0, 0.1, 0), (0, 0.9, 0))]) == {2: 1, 1: 2}


def test_an_average_rank_is_among_those_on_the_board():
    average = column(1, "average", sorting="asc", computation="avg_rank", computation_indexes=[0, 2])
    columns = [column(0, "gain"), column(2, "loss", sorting="asc"), average]
    assert ranks([("a", (9, 9)), ("b", (5, 1)), ("c", (5, 2))], columns=columns) == {2: 1, 1: 2, 3: 3}
