"""Timing a command."""

import os
import subprocess
import sys
import time

from helpers import COMMAND

Line = tuple[str, str, float, float, float]  # the work, its yardstick, the two measures, and the target for their ratio


def measured(*command: object) -> tuple[float, float]:
    """Seconds, and the peak memory of that process in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([str(each) for each in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def ours(*arguments: object) -> float:
    return measured(*COMMAND, *arguments)[0]
