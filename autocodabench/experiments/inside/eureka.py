"""The official score of a candidate."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import uuid
from typing import Any

__all__ = ["eureka_score"]
_VAGUE = re.compile(r"v\d|retry|rerun|tune|update|fix|bugfix|debug|minor|small|delay", re.I)


def eureka_score(candidate: dict[str, Any], approach_dir: str) -> tuple[float | None, bool] | None:
    """Return (score, valid), or None if the candidate could not be graded. A score that is not finite is None."""
    description = candidate.get("description")
    text = description.strip() if isinstance(description, str) else ""
    if len(text) < 80 or len(text.split()) < 12 or _VAGUE.match(text):
        raise ValueError(
            "The description must stand alone: the method, key choices and parameters, in at least 80 characters and 12"
            " words. It may not begin like a version label or a change note."
        )
    path = os.path.join(approach_dir, "submissions", f"_ckpt_{uuid.uuid4().hex}.json")
    with open(path, "w", encoding="utf-8") as file:
        json.dump(candidate, file, default=lambda array: array.tolist())
    command = [
        sys.executable,
        "/workspace/eval/eureka_submit.py",
        "--approach-dir",
        str(approach_dir),
        "--submission",
        path,
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        return None
    graded = json.loads(done.stdout)
    return graded["score"], graded["valid"]
