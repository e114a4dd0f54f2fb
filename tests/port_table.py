"""Proving the table of ports: each program runs with old libraries, and once ported, with today's."""

import json
import math
import tempfile
from pathlib import Path

from helpers import CASES
from port_programs import runner
from port_programs.arrays import REVIVED
from port_programs.environments import OLD

from autocodabench.repair.probe import ASK, Answers
from autocodabench.repair.table.porting import as_ported, port_apis
from autocodabench.sandbox.protocol import Mount, Program

SUBMISSIONS = CASES / "submissions"


class InAnImage:
    """Runs programs in an image, and answers questions about it."""

    def __init__(self, probe, image):
        self.probe, self.image = probe, image

    def ask(self, _, *questions):
        return self.probe.ask(self.image, *questions)

    def run(self, source, folder):
        (folder / "runner.py").write_text(source)
        folder.chmod(0o755)
        command = ["sh", "-c", "python /exchange/runner.py /exchange/programs.json > /exchange/output"]
        assert self.probe.sandbox.run(Program(self.image, command, [Mount(folder, "/exchange", "rw")])).ok
        return (folder / "output").read_text()


class InAnEnvironment:
    """The same, for a conda-forge environment."""

    def __init__(self, environment):
        self.environment = environment

    def ask(self, _, names, examples, movable):
        with tempfile.TemporaryDirectory() as folder:
            questions = {"names": sorted(names), "examples": sorted(examples), "movable": sorted(movable)}
            Path(folder, "questions.json").write_text(json.dumps(questions))
            self.environment.run(ASK.read_text().replace("/exchange", folder))
            return Answers.model_validate_json(Path(folder, "answers.json").read_bytes())

    def run(self, source, folder):
        return self.environment.run(source, "programs.json", cwd=folder)


def outcomes(place, codes):
    """The result or the error of each program, all from one process."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "programs.json").write_text(json.dumps(codes))
        output = place.run(Path(runner.__file__).read_text(), Path(folder))
    return json.loads(output.splitlines()[-1])


def ported(programs, today):
    """Each program's code after the repair. That must be the form in which the guard sees it, with the same doubts."""
    failures = outcomes(today, {name: program.code for name, program in programs.items()})
    output = "\n".join(each.get("error", "") for each in failures.values())
    repair = port_apis({f"{name}.py": each.code.encode() for name, each in programs.items()}, today, "", output)
    doubted = {file for deviation in repair.deviations if deviation.caveat for file in deviation.files}
    codes = {name: as_ported(program.code, with_caveats=True) for name, program in programs.items()}
    faults = [
        f"{program.code}became:\n{repair.files[f'{name}.py'].decode()[-600:]}"
        for name, program in programs.items()
        if program is not REVIVED
        if repair.files[f"{name}.py"].decode() != codes[name] or (f"{name}.py" in doubted) != program.caveat
    ]
    return codes, faults


def faults_of(programs, today):
    """What keeps these programs from proving their entries."""
    named = {f"program{number:03}": program for number, program in enumerate(programs)}
    codes, faults = ported(named, today)
    before, after = {}, outcomes(today, codes)
    for year, environment in OLD.items():
        if of_the_year := {name: program.code for name, program in named.items() if program.year == year}:
            before |= outcomes(InAnEnvironment(environment), of_the_year)
    for name, program in named.items():
        old, new = before.get(name, {}), after[name]
        if error := old.get("error") or new.get("error"):
            faults.append(f"{program.code}failed {'before' if 'error' in old else 'after'} its port: {error[-600:]}")
        elif old and (difference := _difference(old["result"], new["result"], program.tolerance)):
            faults += [] if program.caveat else [f"{program.code}differs: {difference}"]
        elif old and program.caveat:
            faults.append(f"{program.code}gives the same result, so it shows no need for a caveat")
    return faults


def _difference(old, new, tolerance):
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return next(filter(None, (_difference(*pair, tolerance) for pair in zip(old, new, strict=True))), "")
    if isinstance(old, float) and isinstance(new, float):
        is_same = math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance) or (math.isnan(old) and math.isnan(new))
    else:
        is_same = type(old) is type(new) and old == new
    return "" if is_same else f"{str(old)[:200]} became {str(new)[:200]}"
