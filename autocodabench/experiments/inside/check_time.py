"""Print how much of the time budget is left."""

import json
import os
import sys
import time


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(max(0, seconds)), 60)
    return f"{minutes}m{rest:02d}s"


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    try:
        with open(os.path.join(folder, "time_budget.json")) as file:
            budget = json.load(file)
    except (OSError, ValueError) as error:
        sys.exit(f"The time budget cannot be read: {error}")
    total, elapsed = budget["total_seconds"], time.time() - budget["started_at"]
    print(
        f"Time Budget: {clock(total)} total | Elapsed: {clock(elapsed)} | Remaining: {clock(total - elapsed)} |"
        f" {min(100, 100 * elapsed / total):.0f}% used"
    )
    for name in ("warning.txt", "notes.txt"):
        if os.path.exists(os.path.join(folder, name)):
            with open(os.path.join(folder, name), "rb") as notice:
                sys.stderr.buffer.write(notice.read())


if __name__ == "__main__":
    main()
