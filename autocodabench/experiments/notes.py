"""The user's notes to a run's experimenters. Another process adds them, so they are only ever appended."""

import json
from contextlib import suppress
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import append_line
from autocodabench.core.runs.records import FORMAT, RUN_RECORD, read_record
from autocodabench.core.text import printable

NOTES = "controller/notes.jsonl"
MAX_CHARACTERS = 10_000


def add_note(run: Path, text: str) -> None:
    command = (read_record(run / RUN_RECORD) or {}).get("command")
    if command not in ("approach", "search"):
        raise InputError(f"{run} is not the run folder of an approach or a search. Give the one that it printed.")
    if not 0 < len(text.strip()) <= MAX_CHARACTERS:
        raise InputError(f"A note needs from 1 to {MAX_CHARACTERS:,} characters.")
    (run / NOTES).parent.mkdir(exist_ok=True)
    append_line(run / NOTES, json.dumps({"format": FORMAT, "text": printable(text.strip())}))


def notes_in(run: Path) -> list[str]:
    """Each as the experimenter reads it. A line that is still being written is passed over."""
    notes = []
    with suppress(FileNotFoundError):
        for line in (run / NOTES).read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                notes.append(f"A note from the user: {json.loads(line)['text']}")
    return notes
