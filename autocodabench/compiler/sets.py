"""The staged rows once they are split. They stay on disk, and only their numbers are in memory."""

import json
import random
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from autocodabench.compiler.facts import Facts


class StagedRow(NamedTuple):
    """As staging wrote it."""

    target: Any
    key: Any  # its group or time
    cells: dict[str, str]


class Sets:
    """`parts` has the rows of the training set, then those of each test set, in the order in which they ship."""

    def __init__(self, file: IO[bytes], answers: Path, facts: Facts, names: Sequence[str], secret: str) -> None:
        self.names = list(names)
        self.added: dict[str, array[int]] = {}  # further inputs, each with a value for every row
        self._file, self._secret = file, secret
        self._columns = [*facts.features, *(facts.table.others if facts.table else [])]
        self._offsets = array("q", [0])
        for line in file:
            self._offsets.append(self._offsets[-1] + len(line))
        self.parts: list[array[int]] = []
        for number in range(len(names)):
            with (answers / f"set_{number}.txt").open() as lines:
                self.parts.append(array("q", map(int, lines)))

    def __getitem__(self, row: int) -> StagedRow:
        self._file.seek(self._offsets[row])
        target, key, cells = json.loads(self._file.readline())
        by_name = dict(zip(self._columns, cells, strict=True))
        for name, values in self.added.items():
            by_name[name] = str(values[row])
        return StagedRow(target, key, by_name)

    def rows(self, number: int) -> Iterator[StagedRow]:
        return map(self.__getitem__, self.parts[number])

    def shuffle(self, rows: "array[int]", purpose: str) -> None:
        """The same for the same data, and beyond anyone who lacks the data in its first order."""
        random.Random(f"{self._secret} {purpose}").shuffle(rows)

    def shuffle_tests(self) -> None:
        for name, part in zip(self.names[1:], self.parts[1:], strict=True):
            self.shuffle(part, name)

    def made_ids(self, number: int) -> Iterator[str]:
        """They name their set, so that no prediction for one is taken for another's."""
        name, count = self.names[number], len(self.parts[number])
        numbers = array("q", range(count))
        self.shuffle(numbers, f"ids of {name}")
        return (f"{name}_{each:0{len(str(count - 1))}}" for each in numbers)
