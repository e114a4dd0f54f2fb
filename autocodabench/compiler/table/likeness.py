"""Whether a line that is not being read as a row looks like one."""

import re

MAX_WORDS = 1000
_LINE_END = re.compile(r"\r\n|\r|\n")


class RowLikeness:
    """What the columns of some rows keep repeating: numbers, or a few words."""

    def __init__(self, rows: list[list[str]], width: int) -> None:
        self._width = width
        self._usual: dict[int, set[str]] = {}
        for position in range(width):
            kinds = [_kind(cells[position]) for cells in rows if position < len(cells) and cells[position]]
            if kinds and 2 * len(set(kinds)) <= len(kinds):
                self._usual[position] = set(kinds)
        self._with_gaps = {position for cells in rows for position, cell in enumerate(cells) if not cell}
        self._with_words = [position for position, kinds in self._usual.items() if kinds != {"0"}]

    def learn(self, cells: list[str]) -> None:
        """A sorted table brings new words further down."""
        for position in self._with_words:
            usual = self._usual[position]
            if position < len(cells) and cells[position] and cells[position] not in usual and len(usual) < MAX_WORDS:
                usual.add(_kind(cells[position]))

    def share(self, cells: list[str]) -> float:
        """The share of the regular columns in which these cells fit."""
        fitting = sum(_kind(cell) in self._usual.get(position, ()) for position, cell in enumerate(cells))
        return fitting / max(len(self._usual), 1)

    def has_words_for_numbers(self, cells: list[str]) -> bool:
        """Whether these cells hold words, and no number, where the rows hold numbers."""
        kinds = [_kind(cell) for position, cell in enumerate(cells) if cell and self._usual.get(position) == {"0"}]
        return bool(kinds) and "0" not in kinds

    def lines_swallowed(self, cells: list[str], delimiter: str) -> int:
        """How many further lines a cell of this row runs over, if they would be rows without its quotes. Else 0."""
        text = "".join(cells)
        if "\n" not in text and "\r" not in text:
            return 0
        for position, cell in enumerate(cells):
            pieces = [line.split(delimiter) for line in _LINE_END.split(cell)]
            if len(pieces) > 1 and self._are_rows(pieces, position, delimiter):
                return len(pieces) - 1
        return 0

    def _are_rows(self, pieces: list[list[str]], position: int, delimiter: str) -> bool:
        """The first piece would end a row, the last would start one, and those between would be whole rows."""
        first, *between, last = pieces
        whole = [cells for cells in between if len(cells) >= self._width]
        exact = sum(len(cells) == self._width for cells in whole)
        if exact >= 5 and exact >= 0.9 * len(between):
            return True
        # Prose has commas too, so the cells must also look like those of their columns.
        if any(self.share(cells) >= 0.5 for cells in whole):
            return True
        ends_fit = len(first) == self._width - position and len(last) == position + 1
        if not ends_fit or any(len(cells) != self._width for cells in between if cells != [""]):
            return False
        placed = [*enumerate(first[1:], position + 1), *enumerate(last[:-1])]
        fits = [
            _kind(cell) in self._usual[index] if cell else index in self._with_gaps
            for index, cell in placed
            if index in self._usual
        ]
        return delimiter in "\t|" or 2 * sum(fits) >= len(fits)


def _kind(cell: str) -> str:
    """The cell with each number, date or time in it as one zero."""
    return re.sub(r"[-+]?\.?\d[\d.,:/+eE-]*", "0", cell.strip('" ')[:100])
