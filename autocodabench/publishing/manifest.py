"""The manifest in a pulled folder, with which `batch` runs each submission again and expects the site's score."""

import yaml

from autocodabench.codabench.pulled import BUNDLE, Pulled
from autocodabench.publishing.outcomes import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE
from autocodabench.publishing.wanted import Values

HEAD = "# Each pull writes this anew, unless you have edited it. To port the entries, change 'score' to 'reformat'.\n"


def manifest_of(pulled: Pulled, primary: str | None) -> str | None:
    """None while no submission has a score."""
    experiments = []
    for entry in pulled.entries:
        for task, scores in entry.scores.items() if entry.file else ():
            experiment: Values = {"name": f"{entry.name}-task-{task}", "flow": "score", "bundle": BUNDLE}
            experiment |= {"submission": entry.file, "task": task}
            if primary in scores:
                score = scores[primary]
                tolerance = max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * abs(score))
                experiment["expected"] = {"metric": primary, "score": score, "tolerance": tolerance}
            experiments.append(experiment)
    if not experiments:
        return None
    return HEAD + yaml.safe_dump({"experiments": experiments}, sort_keys=False, allow_unicode=True)
