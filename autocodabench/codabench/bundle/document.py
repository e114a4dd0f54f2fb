"""YAML read as the platform reads it, with a line number for every value and a limit on aliases."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from autocodabench.core.decoding import MAX_TEXT_BYTES
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.text import shorten

MAX_VALUES = 200_000
MAX_NESTING = 50


class YamlError(ValueError):
    """A text is not valid YAML. The line is given where it is known."""

    def __init__(self, cause: str, line: int | None) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Node:
    """A place in a document. It may be absent, and then has its parent's line."""

    value: Any
    where: str = ""
    line: int | None = None
    present: bool = True
    source: yaml.Node | None = None

    def __getitem__(self, key: Any) -> "Node":
        where = f"{self.where}.{key}" if self.where else str(key)
        if not isinstance(self.value, dict) or key not in self.value:
            return Node(None, where, self.line, present=False)
        pairs = self.source.value if isinstance(self.source, yaml.MappingNode) else []
        for name, child in reversed(pairs):
            if name.value == str(key):
                return Node(self.value[key], where, name.start_mark.line + 1, source=child)
        return Node(self.value[key], where, self.line)

    def entries(self) -> list["Node"]:
        if not isinstance(self.value, list) or not isinstance(self.source, yaml.SequenceNode):
            return []
        return [
            Node(value, f"{self.where}[{position}]", child.start_mark.line + 1, source=child)
            for position, (value, child) in enumerate(zip(self.value, self.source.value, strict=True))
        ]

    @property
    def shown(self) -> str:
        return shorten(repr(self.value) if isinstance(self.value, str) else str(self.value), 80)


def load_yaml(text: str, file: str) -> tuple[Node, list[tuple[str, int]]]:
    """Return the root, and the name and line of each key that replaces an earlier one."""
    if len(text) > MAX_TEXT_BYTES:
        raise LimitExceeded(file, "It is larger than 1 MiB.", "Move long text into page files.")
    try:
        loader = _Loader(text)
        loader.file = file
        source = loader.get_single_node()
        if source is None:
            return Node(None), []
        repeated: list[tuple[str, int]] = []
        _weigh(source, {}, repeated, file)
        return Node(loader.construct_document(source), source=source), repeated
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise YamlError(str(error.problem or error.context), mark.line + 1 if mark else None) from None
    except yaml.YAMLError as error:
        raise YamlError(str(error).splitlines()[0], None) from None


class _Loader(yaml.SafeLoader):
    """PyYAML's safe loader, with a limit on nesting and a line for each impossible value."""

    file = ""
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitExceeded(self.file, f"It nests more than {MAX_NESTING} levels deep.", "Flatten it.")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, KeyError, AttributeError, IndexError, TypeError, OverflowError) as error:
            # PyYAML lets these through for values such as 2027-02-30.
            problem = f"{shorten(str(node.value), 40)} is not a possible value ({error})"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


class _Weight(NamedTuple):
    """The size of a value with its aliases written out."""

    values: int
    levels: int


def _weigh(node: yaml.Node, known: dict[int, _Weight], repeated: list[tuple[str, int]], file: str) -> _Weight:
    """Count values and levels as if every alias were written out, without writing them out."""
    if id(node) not in known:
        known[id(node)] = _Weight(MAX_VALUES, 0)  # an alias to an enclosing value is endless
        values = 1
        children: list[yaml.Node] = []
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
            repeated += _repeated_keys(node)
        elif isinstance(node, yaml.SequenceNode):
            children = node.value
        else:
            values += len(node.value) // 100  # a long text weighs as much as many short ones
        weights = [_weigh(child, known, repeated, file) for child in children]
        values += sum(weight.values for weight in weights)
        levels = 1 + max((weight.levels for weight in weights), default=0)
        known[id(node)] = _Weight(values, levels)
    weight = known[id(node)]
    if weight.values > MAX_VALUES or weight.levels > MAX_NESTING:
        cause = f"Its aliases expand to more than {MAX_VALUES:,} values or {MAX_NESTING} levels."
        raise LimitExceeded(file, cause, "Remove the nested aliases.")
    return weight


def _repeated_keys(mapping: yaml.MappingNode) -> list[tuple[str, int]]:
    repeated = []
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in seen:
                repeated.append((key.value, key.start_mark.line + 1))
            seen.add(key.value)
    return repeated
