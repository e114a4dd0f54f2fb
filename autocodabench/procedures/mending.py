"""Whether the repairs will bring a name that the image lacks. If not, no attempt is spent on it."""

from autocodabench.compiler.lacking import Lack
from autocodabench.core.errors import MachineError
from autocodabench.repair.probe import Probe
from autocodabench.repair.rules import other_images
from autocodabench.repair.table.ports import ports
from autocodabench.sandbox.images import obtain_image


def is_mendable(probe: Probe, name: str, lack: Lack) -> bool:
    if ports().successor(name) != name:
        return True
    if not lack.library:
        return False
    for other in other_images(probe.sandbox.images):
        try:
            image = obtain_image(probe.sandbox.images, other)
        except MachineError:
            continue
        if probe.ask(image.id, {lack.library}).works(lack.library):
            return True
    return False
