"""Imports of a missing library that the predictions do not need."""

from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Files, Repair


def drop_unneeded_imports(files: Files, probe: Probe, image: str) -> Repair:
    return Repair(files)
