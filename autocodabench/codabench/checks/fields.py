"""Reading one field of competition.yaml with the site's own coercions, noting each fault and going on."""

import posixpath
import re
import uuid
from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from autocodabench.codabench.bundle.commands import read_metadata
from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.path_hints import PathHints
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import did_you_mean

MAX_PAGE_BYTES = 64 * 1024**2
MAX_INTEGER = 2**31 - 1
_TRUE = {"t", "y", "yes", "true", "on", "1", "1.0"}
_FALSE = {"f", "n", "no", "false", "off", "0", "0.0"}
_SYNONYMS = {"mean": "avg", "average": "avg", "ascending": "asc", "descending": "desc"}
_SAVE_AS_UTF8 = "Save it as UTF-8."


class Fields:
    """Reads typed values from a document's nodes, and collects a finding for each fault."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.findings: list[Finding] = []
        self.path_faults: list[Finding] = []  # those of them about the path of a program, data, a kit or a solution
        self.named: set[str] = set()  # every path that the document names
        self.datasets: list[tuple[Node, str]] = []  # the parts that the site will store, in the order of reading
        self.dates: list[tuple[Node, datetime, datetime]] = []  # with the year last: as stored, and read day first

    def note(self, id: str, node: Node, message: str, fix: str, *, soften: bool = False) -> None:
        self.findings.append(finding(id, message, fix, line=node.line, soften=soften))

    def required(self, node: Node) -> bool:
        if node.value is None:
            state = "has no value" if node.present else "is missing"
            self.note("field-missing", node, f"{node.where} {state}; the site requires it.", f"Set {node.where}.")
        return node.value is not None

    def wrong(self, node: Node, wanted: str, fix: str = "") -> None:
        self.note("field-value", node, f"{node.where} is {node.shown}, not {wanted}.", fix or f"Make it {wanted}.")

    def text(self, node: Node, limit: int | None = None, *, required: bool = False) -> str:
        if node.value is None:
            if required:
                self.required(node)
            return ""
        reads_as_text = isinstance(node.value, str | int | float) and not isinstance(node.value, bool)
        if not reads_as_text or "\0" in str(node.value):
            self.wrong(node, "text", "Put the value in quotes.")
            return ""
        text = str(node.value).strip()
        if required and not text:
            self.note("field-missing", node, f"{node.where} is blank, which the site refuses.", f"Set {node.where}.")
        if limit and len(text) > limit:
            message = f"{node.where} has {len(text)} characters; the site allows {limit}."
            self.note("field-length", node, message, f"Shorten it to {limit} characters.")
        return text

    def integer(self, node: Node, default: int | None = None, *, lowest: int = 0) -> int | None:
        """With no default, the field is required."""
        if not node.present and default is not None:
            return default
        if not self.required(node):
            return default
        digits = re.fullmatch(r"\s*([+-]?\d{1,12})(\.0*)?\s*", str(node.value))
        if not digits or not lowest <= int(digits[1]) <= MAX_INTEGER:
            wanted = "a whole number" if lowest < 0 else f"a whole number from {lowest} to {MAX_INTEGER}"
            self.wrong(node, wanted)
            return default
        return int(digits[1])

    def flag(self, node: Node, default: bool = False) -> bool:
        if not node.present:
            return default
        word = str(node.value).lower()
        if word not in _TRUE | _FALSE:
            self.wrong(node, "true or false")
        return word in _TRUE

    def choice(self, node: Node, choices: Collection[str], default: str) -> str:
        if not node.present:
            return default
        word = str(node.value)
        if word in choices:
            return word
        wanted = f"one of {', '.join(choices)}"
        meant = _SYNONYMS.get(word, node.value)
        self.wrong(node, wanted, did_you_mean(meant, choices, f"Write {wanted}."))
        return default

    def mapping(self, node: Node, known: Collection[str] | None = None) -> bool:
        """Whether this is a mapping. Keys outside `known` are reported as ignored."""
        if not self.required(node):
            return False
        if not isinstance(node.value, dict):
            self.wrong(node, "a mapping of 'key: value' lines")
            return False
        if known is None:
            return True
        for key in node.value:
            if key not in known:
                meant = "max_submissions" if key == "max_submissions_per_person" else key
                fix = did_you_mean(meant, known, "Remove it, unless it is there for your own use.")
                self.note("key-ignored", node[key], f"The site ignores {node[key].where}.", fix)
        return True

    def entries(self, node: Node, known: Collection[str], *, at_least_one: bool = True) -> list[Node]:
        """The mappings in a required list."""
        if not self.required(node):
            return []
        if not isinstance(node.value, list) and node.value not in ("", {}):
            self.wrong(node, "a list", "Start each entry with '- '.")
        elif at_least_one and not node.value:
            self.note("field-missing", node, f"{node.where} is empty; the site needs at least one.", "Add an entry.")
        return [entry for entry in node.entries() if self.mapping(entry, known)]

    def file(self, node: Node) -> str | None:
        """The path of a required file."""
        path = self._existing(node) if self.required(node) else None
        if path is not None and (path in self.tree.folders or node.value.endswith("/")):
            self.note("path-missing", node, f"{node.where} names {node.shown}, which is not a file.", "Name a file.")
            return None
        return path

    def dataset(self, node: Node) -> str | None:
        """The path of a program or of data, if the key is present and the bundle holds it."""
        if not node.present:
            return None
        path = None
        known = len(self.findings)
        if node.value is None:
            self.note("path-missing", node, f"{node.where} has no value.", "Give a path, or remove the line.")
        elif is_uuid(node.value) and not self.tree.has(node.value):
            self.on_platform(node)
        elif node.value == "":
            return self._whole_bundle(node)
        elif (path := self._existing(node)) is not None:
            self.datasets.append((node, path))
        self.path_faults += self.findings[known:]
        return path

    def _whole_bundle(self, node: Node) -> str | None:
        """The site joins a blank path to the bundle's folder. As a program, that works only by luck."""
        can_work = not node.where.endswith("_program") or bool(read_metadata(self.tree).command)
        message = f"{node.where} is blank, so the site takes the whole bundle for it, reference data included."
        self.note("path-blank", node, message, "Remove the line, or give a path.", soften=can_work)
        if can_work:
            return ""
        self.path_faults.append(self.findings[-1])
        return None

    def held(self, node: Node) -> str | None:
        """A path that the site does not look at, if the bundle holds it."""
        path = posixpath.normpath(node.value) if isinstance(node.value, str) else None
        return path if path and self.tree.has(path) else None

    def on_platform(self, node: Node) -> None:
        if is_uuid(node.value):
            message = f"{node.where} refers to {node.shown} on the platform, which cannot be checked here."
            self.note("platform-reference", node, message, "Make sure that it exists and that you may use it.")
        else:
            self.wrong(node, "the UUID of something on the platform", "Copy its key from the site, or remove the line.")

    def page(self, node: Node, *, may_be_empty: bool = False) -> str | None:
        path = self.file(node)
        if path is None:
            return None
        if self.tree.files[path].size > MAX_PAGE_BYTES:
            raise LimitExceeded(path, "The page is larger than 64 MiB.", "Link to large content instead.")
        content = self.tree.read(path, MAX_PAGE_BYTES)
        if not content and not may_be_empty:
            self.findings.append(finding("page-empty", f"The page is empty ({node.where}).", "Write its text.", path))
        self.utf8(content, path)
        return path

    def utf8(self, content: bytes, file: str) -> None:
        try:
            fault = content.find(b"\0") if "\0" in content.decode() else None
        except UnicodeDecodeError as error:
            fault = error.start
        if fault is not None:
            message = "The file is not UTF-8 text (UTF-16 or a Windows code page?), and the site reads no other."
            line = content.count(b"\n", 0, fault) + 1
            self.findings.append(finding("encoding", message, _SAVE_AS_UTF8, file, line))

    def _existing(self, node: Node) -> str | None:
        if not isinstance(node.value, str):
            self.wrong(node, "a path", "Write one path, in quotes if it looks like a number.")
            return None
        path = posixpath.normpath(node.value)
        path = "" if path == "." else path
        if self.tree.has(path):
            return path
        message = f"{node.where} names {node.shown}, which is not in the bundle."
        self.note("path-missing", node, message, self._hints.for_missing(path, node.where))
        return None

    @cached_property
    def _hints(self) -> PathHints:
        return PathHints(self.tree, self.named)


def is_uuid(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(uuid.UUID(value))
    except ValueError:
        return False
