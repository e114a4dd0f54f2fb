"""Which example is nearest to a plan. It is only a start for an author, so here a guess does no harm."""

import re

from autocodabench.agents.sketches import SKETCHES, Sketch, on_images, on_text, with_probabilities, with_two_targets
from autocodabench.agents.stated import Stated
from autocodabench.spec.model import Task
from autocodabench.spec.reading import Reading

TASK_SECTION = 1
_SPECIAL: dict[Task, str] = {
    "multilabel": r"multi-? ?label|(?:several|multiple|any number of|one or more|set of) (?:\w+ )?(?:tags|labels)",
    "ranking": r"ndcg|mrr|reciprocal rank|(?:learning to|re-?) ?rank\w*|ranking task|retrieval|relevance|recommend\w*",
    "forecasting": r"forecast\w*|time[- ]series|mase|smape|horizon",
    "tagging": r"named[- ]entit\w+|ner|bio tags?|token[- ](?:level|classification)|part[- ]of[- ]speech|span f1"
    r"|sequence (?:tagg|labell?)ing|(?:each|every|per) token",
    "segmentation": r"segmentation|masks?|dice|(?:each|every|per) pixel",
    "custom": r"translat\w+|summari[sz]\w+|caption\w*|bleu|rouge|bounding box\w*|object detection|transcri\w+"
    r"|question answering|text generation",
}
# Any plan may use these words, so they count only where there is none of the above.
_PLAIN: dict[Task, str] = {
    "classification": r"classif\w+|classes|accuracy|f1|auc",
    "regression": r"(?<!logistic )regress\w+|rmse|mae|mse|r2|(?:squared|absolute) error",
}


def nearest_sketch(reading: Reading) -> Sketch:
    draft, task = reading.draft, nearest_task(reading)
    sketch, data = SKETCHES[task], draft.data
    takes_any_inputs = task in ("classification", "regression", "multilabel")
    if takes_any_inputs and (data.files or data.may_be_folder):
        sketch = on_images(sketch)
    elif takes_any_inputs and data.text:
        sketch = on_text(sketch)
    if task == "regression" and len(data.targets) > 1:
        sketch = with_two_targets(sketch)
    needs_scores = draft.output == "probabilities" or any(each.calls_for_scores for each in draft.metrics)
    if task == "classification" and needs_scores:
        sketch = with_probabilities(sketch)
    return sketch


def nearest_task(reading: Reading) -> Task:
    stated, task = Stated(reading), reading.draft.task
    if task and stated.has("task") and not stated.is_in_doubt("task"):
        return task
    # What the plan says of its task weighs more than a word anywhere else.
    about_task = " ".join(each.text for each in reading.prose if each.section == TASK_SECTION)
    found = _most_named(_SPECIAL, about_task) or _most_named(_SPECIAL, reading.text)
    return found or task or _most_named(_PLAIN, reading.text) or "classification"


def _most_named(patterns: dict[Task, str], text: str) -> Task | None:
    counts = {task: len(re.findall(rf"(?i)(?<![a-z])(?:{each})(?![a-z])", text)) for task, each in patterns.items()}
    most = max(counts, key=counts.__getitem__)
    return most if counts[most] else None
