"""Reading a bundle as the site does, with every fault that the site or its worker would meet."""

import posixpath
from dataclasses import dataclass, field

from autocodabench.codabench.bundle.competition import YAML_FILE, Competition
from autocodabench.codabench.bundle.document import Node, YamlError, load_yaml
from autocodabench.codabench.bundle.omissions import paths_named_in
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.contents import check_names
from autocodabench.codabench.checks.fields import Fields
from autocodabench.codabench.checks.programs import check_programs
from autocodabench.codabench.checks.schedule import check_ambiguous_dates
from autocodabench.codabench.checks.storage import check_storage
from autocodabench.codabench.checks.version1 import read_version1
from autocodabench.codabench.checks.version2 import read_version2
from autocodabench.core.decoding import MAX_TEXT_BYTES, decode
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, errors_in, tidy
from autocodabench.core.text import nearest


@dataclass
class Lint:
    """A competition as it was read, and what was found wrong on the way."""

    competition: Competition = field(default_factory=Competition)
    findings: list[Finding] = field(default_factory=list)
    root: Tree | None = None  # where competition.yaml lies. None if it could not be read.
    path_faults: list[Finding] = field(default_factory=list)  # they matter only to whoever uses that part

    @property
    def clean(self) -> bool:
        return not errors_in(self.findings)


def read_bundle(tree: Tree) -> Lint:
    fields = Fields(tree)
    document = _load(fields)
    if document is None:
        return Lint(findings=fields.findings)
    fields.named = paths_named_in(document)
    read = read_version2 if _is_version2(fields, document) else read_version1
    competition = read(fields, document)
    check_ambiguous_dates(fields)
    check_storage(fields)
    found = [*fields.findings, *check_names(fields.tree), *check_programs(fields.tree, competition)]
    return Lint(competition, tidy(found), fields.tree, fields.path_faults)


def _load(fields: Fields) -> Node | None:
    if YAML_FILE not in fields.tree.files and not _look_deeper(fields):
        return None
    if fields.tree.files[YAML_FILE].size > MAX_TEXT_BYTES:
        raise LimitExceeded(YAML_FILE, "It is larger than 1 MiB.", "Move long text into page files.")
    content = fields.tree.read(YAML_FILE, MAX_TEXT_BYTES)
    fields.utf8(content, YAML_FILE)
    try:
        root, repeated = load_yaml(decode(content) or "", YAML_FILE)
    except YamlError as error:
        fix = "Indent with spaces, and quote any value that holds a colon or starts with a symbol."
        fields.findings.append(finding("yaml-invalid", f"The file is not valid YAML: {error}.", fix, line=error.line))
        return None
    for key, line in repeated:
        message = f"'{key}' appears twice; this one wins."
        fields.findings.append(finding("key-repeated", message, "Remove one.", line=line))
    if not isinstance(root.value, dict):
        fix = "Start with 'version: 2' and 'title: …'."
        fields.note("yaml-invalid", root, "The file holds no 'key: value' lines.", fix)
        return None
    return root


def _look_deeper(fields: Fields) -> bool:
    """Explain the missing file. If it is merely wrapped, go on inside, so that all problems come at once."""
    tree = fields.tree
    deeper = [name for name in tree.files if name.replace("\\", "/").endswith("/" + YAML_FILE)]
    deeper.sort(key=len)
    if deeper and "\\" not in deeper[0]:
        folder = posixpath.dirname(deeper[0])
        message = f"competition.yaml is inside the folder '{folder}/'; the site looks only at the top of the zip."
        fix = "Zip the folder's contents, not the wrapping folder."
        fields.findings.append(finding("yaml-missing", message, fix, deeper[0]))
        fields.tree = tree.part(folder)
        return True
    at_top = [name for name in tree.files if "/" not in name]
    close = deeper[0] if deeper else nearest(YAML_FILE, at_top[:2000])
    fix = f"Rename '{close}' to competition.yaml." if close else "Give the folder or zip that has it at its top."
    fields.findings.append(finding("yaml-missing", "The bundle has no competition.yaml.", fix))
    return False


def _is_version2(fields: Fields, root: Node) -> bool:
    version = root["version"]
    written = str(version.value) if version.present else "1"
    looks_new = not root["html"].present and (root["tasks"].present or isinstance(root["phases"].value, list))
    if written in ("1", "1.5") and looks_new:
        stated = f"version is {written}" if version.present else "version is missing"
        message = f"{stated}, so the site reads this version 2 file as the old format and complains about HTML pages."
        fields.note("version", version, message, "Add the line 'version: 2'.")
    elif written not in ("1", "1.5", "2"):
        message = f"version is {version.shown}; the site compares it as text with 1, 1.5 and 2."
        fields.note("version", version, message, f"Write 'version: {2 if looks_new else 1}'.")
    return written == "2" or looks_new
