"""The bounds of --concurrency."""

from autocodabench.core.errors import InputError

MAX_CONCURRENCY = 256


def check_concurrency(concurrency: int) -> None:
    """0 stands for the command's default."""
    if not 0 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"--concurrency must be from 1 to {MAX_CONCURRENCY}.")
