"""For evaluators: call a function of submitted code in a container that sees nothing of the evaluator."""

from __future__ import annotations

import base64
import builtins
import json
import math
import socket
from typing import Any

__all__ = ["CandidateError", "CandidateTimeout", "run_candidate"]
MAX_BYTES = 48 * 1024**2  # of the arguments, and of the result, as JSON
_ARRAY = "__eureka_array__"
_PLAIN_KINDS = "biufcUS"  # an array of objects would need pickle, which runs code

# The grader sets these before the evaluator is called.
address = ""
allows_non_finite = False


class CandidateError(Exception):
    """The submitted code failed. The text may be shown to its author; `detail` could repeat your arguments."""

    def __init__(self, text: str, detail: str = "") -> None:
        super().__init__(text)
        self.detail = detail


class CandidateTimeout(CandidateError, TimeoutError):
    """The submitted code ran past its time."""


def run_candidate(code: str, function: str, *args: Any, timeout: float = 60) -> Any:
    """What `function(*args)` of that source returns. Arguments and result are JSON values and NumPy arrays."""
    if not isinstance(code, str):
        raise CandidateError("The submission holds no code as text.")
    if not timeout > 0:
        raise ValueError("timeout must be a positive number of seconds.")
    call = {"code": code, "function": function, "arguments": encode(args), "seconds": float(timeout)}
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        link.sendall(json.dumps(call).encode() + b"\n")
        with link.makefile("rb") as replies:
            reply = json.loads(replies.readline())
    if reply["ending"] == "returned":
        return _checked(reply["value"], function)
    if reply["ending"] == "timeout":
        raise CandidateTimeout(f"{function} ran for more than {timeout:g} s.")
    raise CandidateError(_failure(reply, function, has_secrets=bool(args)), reply["detail"])


def _failure(reply: dict[str, str], function: str, has_secrets: bool) -> str:
    """Code that has seen the arguments could put them into its error, so then only a built-in type is named."""
    if reply["ending"] == "died":
        return f"{function} ended its process, or ran out of memory."
    if not has_secrets:
        return f"{function} failed with {reply['type'][:100]}: {reply['message'][:1000]}"
    kind = getattr(builtins, reply["type"], None)
    is_built_in = isinstance(kind, type) and issubclass(kind, BaseException)
    return f"{function} failed with {reply['type'] if is_built_in else 'an exception'}."


def _checked(text: str, function: str) -> Any:
    try:
        value = decode(text)
        is_usable = allows_non_finite or _is_finite(value)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise CandidateError(f"{function} returned something other than JSON values and arrays, or too much.") from None
    if not is_usable:
        raise CandidateError(f"{function} returned a number that is not finite.")
    return value


def _is_finite(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_finite, value.values()))
    if isinstance(value, list):
        return all(map(_is_finite, value))
    if isinstance(value, str):  # float() would read it as such a number
        return value.strip().lower().lstrip("+-") not in ("nan", "inf", "infinity")
    if hasattr(value, "dtype"):
        import numpy

        if value.dtype.kind in "US":
            return _is_finite(value.astype(str).tolist())
        return bool(numpy.isfinite(value).all())
    return not isinstance(value, float) or math.isfinite(value)


def encode(value: Any) -> str:
    text = json.dumps(value, default=_array_as_json)
    if len(text) > MAX_BYTES:
        raise ValueError("It is larger than 48 MiB as JSON.")
    return text


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_array_from_json)


def _array_as_json(value: Any) -> Any:
    if not hasattr(value, "__array__"):
        raise TypeError(f"A {type(value).__name__} is neither a JSON value nor an array.")
    array = value.__array__()
    if array.dtype.kind not in _PLAIN_KINDS + "O":
        raise TypeError(f"An array of {array.dtype} cannot be sent. Send numbers or text.")
    if not array.shape or array.dtype.kind == "O":
        return array.tolist()
    return {_ARRAY: base64.b64encode(array.tobytes()).decode(), "dtype": array.dtype.str, "shape": array.shape}


def _array_from_json(found: dict[str, Any]) -> Any:
    if _ARRAY not in found:
        return found
    import numpy

    dtype = numpy.dtype(str(found["dtype"]))
    if dtype.kind not in _PLAIN_KINDS:
        raise TypeError(dtype)
    return numpy.frombuffer(base64.b64decode(found[_ARRAY]), dtype).reshape(found["shape"]).copy()
