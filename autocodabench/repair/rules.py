"""The repairs that need no model."""

import re

from autocodabench.core.errors import MachineError
from autocodabench.core.results import Deviation
from autocodabench.core.settings import settings
from autocodabench.repair.dating.old_code import OldCode
from autocodabench.repair.imports.unneeded import drop_unneeded_imports
from autocodabench.repair.interface import Interface
from autocodabench.repair.names import library_names, local_modules
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Diagnosis, Files, Repair
from autocodabench.repair.wrapper import defines_model, wrap
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.images import obtain_image
from autocodabench.sandbox.protocol import Images

SINGLE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "TF_NUM_INTRAOP_THREADS",
        "TF_NUM_INTEROP_THREADS",
    ),
    "1",
)


def missing_library(diagnosis: Diagnosis, files: Files) -> str | None:
    found = re.search(r"No module named '(\w+)'", f"{diagnosis.error}\n{diagnosis.output}")
    imported = {name.partition(".")[0] for name in library_names(files)} - local_modules(list(files))
    return found[1] if found and found[1] in imported else None


def other_images(images: Images) -> list[str]:
    """Those that may have a library that the declared one lacks."""
    extended = images.names_in(OUR_IMAGE.partition(":")[0])
    return list(dict.fromkeys([*settings().images.replace(",", " ").split(), *extended]))


class _Rules:
    """What the rules for bundles and for submissions share: one try with a single thread, after a hang."""

    learns = False

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._tried_one_thread = False

    def _one_thread(self, files: Files) -> Repair | None:
        if self._tried_one_thread:
            return None
        self._tried_one_thread = True
        change = "OMP_NUM_THREADS=1 and its like, passed to the container"
        return Repair(
            files,
            [
                Deviation(
                    original="the image's thread pools", reason="the run hung", change=change, files=["environment"]
                )
            ],
            env=SINGLE_THREAD,
        )


class BundleRules(_Rules):
    """Mends a bundle's commands, paths and outdated calls, or finds it an image with the library it lacks."""

    def propose(self, files: Files, diagnosis: Diagnosis, image: str) -> Repair | None:
        if diagnosis.timed_out:
            return self._one_thread(files)
        from autocodabench.repair.paths import mend_commands, mend_paths  # libcst is slow to import, and seldom needed
        from autocodabench.repair.table.porting import port_apis

        if diagnosis.stage == "validation":
            repair = mend_commands(files)
        else:
            repair = port_apis(files, self._probe, image, diagnosis.output)
        repair = repair.then(mend_paths(repair.files, diagnosis))
        if library := missing_library(diagnosis, repair.files):
            repair = repair.then(self._other_image(repair.files, library, image))
        return repair if repair.deviations else None

    def _other_image(self, files: Files, library: str, image: str) -> Repair | None:
        images = self._probe.sandbox.images
        imported = {name.partition(".")[0] for name in library_names(files)}
        needed = {library, *filter(self._probe.ask(image, imported).works, imported)}
        for name in other_images(images):
            try:
                candidate = obtain_image(images, name)
            except MachineError:
                continue
            if all(map(self._probe.ask(candidate.id, needed).works, needed)):
                deviation = Deviation(
                    original="the declared image",
                    reason=f"it has no {library}",
                    change=name,
                    files=["competition.yaml"],
                )
                return Repair(files, [deviation], image=name)
        return None


class SubmissionRules(_Rules):
    """Ports a submission's outdated calls, and wraps it to fit the bundle's interface."""

    def __init__(self, probe: Probe, interface: Interface, old_code: OldCode) -> None:
        super().__init__(probe)
        self._old_code = old_code
        self._interface = interface

    def propose(self, files: Files, diagnosis: Diagnosis, image: str) -> Repair | None:
        if diagnosis.timed_out:
            return self._one_thread(files)
        from autocodabench.repair.table.porting import port_apis

        repair = self._old_code.to_python3(files)
        repair = repair.then(port_apis(repair.files, self._probe, image, diagnosis.output))
        repair = repair.then(self._old_code.pin_defaults(repair.files))
        own_fault = (
            re.search(r'File "/app/(?:ingested_program|input/res)/', diagnosis.output)
            or diagnosis.stage == "submission"
        )
        wrapper = wrap(
            repair.files,
            self._interface,
            reshape=not repair.deviations and not own_fault,
            failed_on_import=bool(own_fault) and not repair.deviations,
        )
        # Where a bundle takes predictions, a script that has just been ported gets another run of its own.
        if self._interface.takes_code or not repair.deviations or defines_model(repair.files, self._interface):
            repair = repair.then(wrapper)
        repair = repair.then(drop_unneeded_imports(repair.files, self._probe, image, self._interface))
        return repair if repair.deviations else None
