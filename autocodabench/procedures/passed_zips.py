"""Which zips have passed `build` or `check`, and which sentences of their plans were not read."""

from contextlib import suppress
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file, write_json
from autocodabench.core.results import BundleResult, Finding, Record
from autocodabench.core.runs.records import FORMAT, RESULT, read_model
from autocodabench.core.settings import settings
from autocodabench.procedures.reuse import image_moved


class PassedZip(Record):
    """What our home holds of a zip, wherever it is copied to. A stored format."""

    format: int = FORMAT
    run_dir: str
    unread: list[Finding] = []


def remember_zip(result: BundleResult, made_from: Path | None = None) -> None:
    """A bundle that is checked again keeps the unread sentences of the plan that it was built from."""
    if result.zip_sha256 and result.run_dir:
        unread = unread_sentences(made_from) if made_from else _unread_in(result)
        write_json(_record_file(result.zip_sha256), PassedZip(run_dir=result.run_dir, unread=unread).model_dump())


def earlier_pass(archive: Path) -> BundleResult | None:
    """The result of the run that made these very bytes, while its image is still the one that ran."""
    if not archive.is_file():
        return None
    sha256 = hash_file(archive)
    record = read_model(_record_file(sha256), PassedZip)
    for folder in [archive.parent.parent, *([Path(record.run_dir)] if record else [])]:
        result = _result_in(folder)
        # A result that came with a stranger's zip names another folder.
        is_ours = result and result.run_dir == str(folder) and result.zip_sha256 == sha256
        if result and is_ours and result.status == "pass" and not image_moved(result):
            return result
    return None


def unread_sentences(bundle: Path) -> list[Finding]:
    """Of a bundle's zip, or of its folder inside a run folder."""
    beside = _result_in(bundle.parent.parent) if bundle.parent.name == "bundles" else None
    if beside and beside.command == "build":
        return _unread_in(beside)
    sha256 = hash_file(bundle) if bundle.is_file() else beside and beside.zip_sha256
    record = read_model(_record_file(sha256), PassedZip) if sha256 else None
    return record.unread if record else []


def _unread_in(result: BundleResult) -> list[Finding]:
    """An accepted one is no warning any more. Some rules that are not enforced were read, and do not count."""
    unread_lines = {each.line for each in result.unread}
    warnings = [each for each in result.findings if each.severity == "warning"]
    return [
        each
        for each in warnings
        if each.id == "plan-not-interpreted" or (each.id == "plan-not-enforced" and each.line in unread_lines)
    ]


def _result_in(folder: Path) -> BundleResult | None:
    with suppress(InputError):  # it may be any program's result.json
        return read_model(folder / RESULT, BundleResult)
    return None


def _record_file(sha256: str) -> Path:
    return settings().home / "zips" / f"{Path(sha256).name}.json"
