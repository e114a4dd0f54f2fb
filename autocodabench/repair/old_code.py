"""What a submission's age means for its port."""

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.results import Finding
from autocodabench.repair.interface import Interface
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Files, Repair


class OldCode:
    """The age of a submission as it came, and the ports that follow from it."""

    def __init__(self, submission: Tree, interface: Interface, probe: Probe, image: str) -> None:
        self.findings: list[Finding] = []

    def to_python3(self, files: Files) -> Repair:
        return Repair(files)

    def pin_defaults(self, files: Files) -> Repair:
        return Repair(files)

    def why_it_computes_otherwise(self, files: Files) -> str:
        """Old code may run today without an error, and yet not as it did for its author."""
        return ""
