"""Whether an organiser's words let participants see what their code wrote, which may hold the test inputs."""

import re

from autocodabench.spec.reader.vocabulary import NEGATIONS

_SEALED = {
    "hide_logs": r"logs?|hide_logs|stdout|stderr|tracebacks?|error messages|(?:printed|console) output",
    "hide_predictions": r"predictions?|hide_predictions|outputs?",
}
_SHOWN = r"sees?|views?|reads?|shows?|shown|visible|available|download\w*|access\w*|gets?|receives?|inspects?|false"
_HIDDEN = r"hides?|hidden|withh[eo]lds?|private|secret"


def unseals(field: str, value: object) -> bool:
    return bool(re.fullmatch(rf"phases\.\d+\.(?:{'|'.join(_SEALED)})", field)) and value not in (True, None)


def allows_unsealing(sentence: str, field: str) -> bool:
    """It must name the thing, and say that it is shown, or that it is not hidden."""
    if not _has(_SEALED[field.rpartition(".")[2]], sentence):
        return False
    is_denied = _has(NEGATIONS, sentence)
    if _has(_HIDDEN, sentence):
        return is_denied and not _has(_SHOWN, sentence)
    return _has(_SHOWN, sentence) and not is_denied


def _has(words: str, sentence: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", sentence, re.I))
