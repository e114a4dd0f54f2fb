"""Which of the prepared data goes into which folder of the bundle."""

import os
import shutil
from pathlib import Path

from autocodabench.compiler.choices import Choices
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.outputs import has_ids
from autocodabench.compiler.settings import suffixes_of
from autocodabench.compiler.shelves import is_packed
from autocodabench.spec.model import Spec

MAX_KIT_BYTES = 50 * 1024**2  # of files. With more, the notebook reads the public data in place of a copy.
SAMPLE = "sample_submission"


def kit_has_data(facts: Facts) -> bool:
    return not is_packed(facts) and sum(each.size for each in facts.files.values()) <= MAX_KIT_BYTES


def ship_data(spec: Spec, facts: Facts, choices: Choices, prepared: Path, bundle: Path) -> None:
    def ship(folder: str, **tables: str) -> None:
        for name, source in tables.items():
            (bundle / folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(prepared / f"{source}.csv", bundle / folder / f"{name}.csv")
            _link_all(prepared / source, bundle / folder)

    takes_code = spec.submission == "code"
    training = {"X_train": "X_0", "y_train": "y_0"}
    for number, suffix in enumerate(suffixes_of(spec), 1):
        reference = f"reference_data{suffix}"
        ship(reference, y_test=f"y_{number}")
        if (prepared / f"groups_{number}.csv").is_file():  # intervals keep each group whole
            ship(reference, groups_test=f"groups_{number}")
        for name, source in _rows_for_metrics(choices, number).items():
            ship(reference, **{name: f"rows_{source}"})
            if choices.has_own_rows:  # the files that those rows name
                _link_all(prepared / f"X_{source}", bundle / reference)
        ship(f"{'input' if takes_code else 'public'}_data{suffix}", **training, **_test_set(spec, number))
        if not takes_code:
            _link_all(prepared / f"sample_{number}", bundle / f"public_data{suffix}" / SAMPLE)
    if takes_code:
        ship("public_data", **training)
    else:
        _link_all(prepared / "sample_1", bundle / "starting_kit" / SAMPLE)
    if kit_has_data(facts):
        ship("starting_kit/data", **training, **({} if takes_code else _test_set(spec, 1)))


def _test_set(spec: Spec, number: int) -> dict[str, str]:
    ids_apart = {"id_test": f"id_{number}"} if has_ids(spec) and not spec.ids else {}
    return {"X_test": f"X_{number}", **ids_apart}


def _rows_for_metrics(choices: Choices, number: int) -> dict[str, int]:
    wanted = {"test_rows": (choices.needs_rows, number), "train_rows": (choices.needs_train, 0)}
    return {name: source for name, (is_needed, source) in wanted.items() if is_needed}


def _link_all(source: Path, target: Path) -> None:
    """Files go into several folders. They are our own copies, so on disk they can be one."""
    if source.is_dir():
        shutil.copytree(source, target, copy_function=_link, dirs_exist_ok=True)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)
