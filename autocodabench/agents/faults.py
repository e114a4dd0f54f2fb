"""Why a model gave no usable answer, and who must act: the model, the user, or whoever runs its server."""

import os
import re

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.results import Failure
from autocodabench.core.settings import settings
from autocodabench.core.text import shorten

RESUMES = "The same command resumes the run."
_SECRET_NAME = re.compile(r"_(API_KEY|AUTH_TOKEN|SECRET_ACCESS_KEY)$|^HF_TOKEN$|^AWS_.*TOKEN")
# As servers that only imitate a provider say it.
_WINDOW_IS_FULL = re.compile(r"(?i)(exceed|maximum).{0,40}context|context.{0,40}exceed|(prompt|input) is too long")


class ModelGaveUp(Failure):
    """The model did not do its job."""


class CutOff(ModelGaveUp):
    """Its answer ended at the limit on output."""


class WindowFull(ModelGaveUp):
    """The conversation does not fit its context window."""

    def __init__(self, model: str) -> None:
        super().__init__(
            f"The context window of {model} is full. Lower AUTOCODABENCH_CONTEXT_TOKENS"
            f" ({settings().context_tokens:,}) to fit it, or choose a --model with a larger one."
        )


def redacted(text: str) -> str:
    for name, value in list(os.environ.items()):
        if len(value) >= 6 and _SECRET_NAME.search(name):
            text = text.replace(value, "[key]")
    return text


def fault_in(response: ModelResponse, model: str) -> Exception | None:
    """From the reason for which the answer stopped."""
    own_reason = (response.provider_details or {}).get("finish_reason")
    if own_reason == "model_context_window_exceeded":
        return WindowFull(model)
    if response.finish_reason == "length":
        return _cut_off(model)
    if response.finish_reason == "content_filter":
        return _refused(model)
    if response.finish_reason == "error":
        return MachineError(f"The server of {model} broke its answer off. {RESUMES}")
    return None


def may_pass(error: exceptions.ModelAPIError) -> bool:
    """Whether the same request could succeed later."""
    if isinstance(error, exceptions.ModelQuotaExceededError) or _is_too_long(error):
        return False
    if getattr(error, "status_code", None) in (408, 409):
        return True
    return not isinstance(error, exceptions.ModelRequestRejectedError | exceptions.ModelInvalidResponseError)


def explained(error: Exception, model: str) -> Exception:
    """Only what is the model's own doing is a Failure. That is kept as a result, and the rest is not."""
    said = redacted(shorten(_words_of(error), 300))
    server = f"The server of {model}"
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return MachineError(f"{server} says that the quota or credit is spent ({said}). Add some. {RESUMES}")
    if isinstance(error, exceptions.ModelAuthenticationError):
        return MachineError(f"{server} refuses the key ({said}). Check the provider's API key variable.")
    if isinstance(error, exceptions.ModelNotFoundError):
        return InputError(
            f"The server does not know {model} ({said}). Check the model's name and the server's address."
        )
    if _is_too_long(error):
        return WindowFull(model)
    if isinstance(error, exceptions.ContentFilterError):
        return _refused(model)
    if isinstance(error, exceptions.OutputTokenLimitExceeded):
        return _cut_off(model)
    if isinstance(error, exceptions.UserError):
        return InputError(f"The model {model} cannot be used: {said}")
    if isinstance(error, exceptions.ModelRequestRejectedError):
        return MachineError(
            f"{server} refuses the request ({said}). It must allow tool calls, and answers as long as"
            " AUTOCODABENCH_OUTPUT_TOKENS."
        )
    if isinstance(error, exceptions.ModelHTTPError):
        return MachineError(f"{server} keeps failing ({said}). {RESUMES}")
    if isinstance(error, exceptions.ModelAPIError | ValueError):
        return MachineError(f"{server} does not answer properly: {said} {RESUMES}")
    return ModelGaveUp(f"The answer of {model} cannot be used: {said}")


def _words_of(error: Exception) -> str:
    return f"{error.status_code}: {error.body}" if isinstance(error, exceptions.ModelHTTPError) else str(error)


def _is_too_long(error: Exception) -> bool:
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return True
    if not isinstance(error, exceptions.ModelRequestRejectedError):
        return False
    return getattr(error, "status_code", None) == 413 or bool(_WINDOW_IS_FULL.search(_words_of(error)))


def _cut_off(model: str) -> CutOff:
    limit = settings().output_tokens
    return CutOff(f"The answer of {model} was cut off. Raise AUTOCODABENCH_OUTPUT_TOKENS ({limit:,}).")


def _refused(model: str) -> ModelGaveUp:
    return ModelGaveUp(f"{model} refused to answer, or a content filter stopped it. Choose another --model.")
