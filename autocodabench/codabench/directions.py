"""Which way a metric improves, judged by its name."""

import re

_LOWER = re.compile(
    r"\b(n?r?msl?e|rmspe|n?mae|medae|[sw]?mape|wape|mase|loss|logloss|errors?|\w+ err|err \w*[a-z]|brier|deviance"
    r"|distance|wer|cer|ber|eer|ter|fid|lpips|nll|crps|ece|perplexity|ppl|entropy|regret|fpr|fnr|cost|divergence"
    r"|hausdorff|hd|assd|chamfer|wasserstein|epe|mpjpe|ade|fde|rmsd|mindcf|hamming|pinball"
    r"|duration|runtime|latency|time|seconds|flops|memory)\b"
)
_HIGHER = re.compile(
    r"\b(acc|accuracy|bac|f1|f2|fbeta|f ?score|f ?measure|auc|auroc|auprc|aupr|roc|precision|recall|r2|d2|mcc|matthews"
    r"|kappa|qwk|iou|miou|dice|dsc|jaccard|bleu|rouge[ls]?|meteor|cider|chrf|bertscore|ndcg|dcg|mrr|psnr|ssim|pesq|stoi"
    r"|pearsonr?|spearmanr?|kendall(tau)?|correlation|sensitivity|specificity|reward|explained|gini|nmi|ari"
    r"|m ?ap|ap|mota|hota|idf1|pq|pck|exact match|hit rate|hits|fps|throughput|speedup|concordance)\b"
)
_SAYS_NOTHING = re.compile(r"\b(neg|negative|minus|inverse|std|stdev|ci|rank|gap|drop|diff|difference)\b")
# 'Time' is often only part of a name, as in 'time series' or 'survival time'.
_NO_TIMING = re.compile(r"\btime (series|step|to|point|score)\b|\b(real|survival|lead|life|one|test) time\b(?=.)")
_CLOCK = re.compile(r"(?<![a-z])((run)?time|duration|seconds|second$)(?![a-z])")
# Narrower than _NO_TIMING, as test_time_ms and time_to_solution are read off a clock.
_TIME_IN_THE_DATA = re.compile(r"\btime (series|point|dependent|to (event|failure))\b|\b(survival|lead|life) time\b")
# These are run times even beside a metric's name, as in bleu_inference_time or time_to_accuracy.
_STOPWATCH = re.compile(
    r"\b(runtime|(run|running|wall|clock|cpu|gpu|elapsed|exec|execution|compute|computation|inference|train|training"
    r"|fit|predict|prediction|scoring|eval|evaluation) (time|duration|seconds))( in)?( (m?s|secs?|seconds|min))?$"
    r"|\bper second\b|\btime to( target| \d+)* (acc|accuracy|loss)\b"
)
# Words of _LOWER and _HIGHER that do not judge predictions.
_EFFORT = re.compile(
    r"\b(duration|runtime|latency|time|seconds|flops|memory|cost|fps|throughput|speedup|(std|standard) err(or)?)\b"
)


def higher_is_better(name: str) -> bool | None:
    """None if the name says nothing, or both things. ERR alone may be an error, or the expected reciprocal rank."""
    words = _without_cutoffs(_words(name))
    words = _NO_TIMING.sub(" ", words.replace("reciprocal rank", "mrr"))
    if says_no_quality(words) or re.search(r"\b(survival|lead|life) time\b", words):
        return None
    if re.search(r"\bd2\b", words):
        return True
    lower = bool(_LOWER.search(words))
    higher = bool(_HIGHER.search(words))
    return None if lower == higher else higher


def says_no_quality(name: str) -> bool:
    """Such as the spread of a score, or its negation, whose name is no guide."""
    return bool(_SAYS_NOTHING.search(_words(name)))


def is_for_numbers(name: str) -> bool:
    """Whether the metric takes its targets for amounts, even where they are a few whole numbers."""
    words = _words(name)
    return bool(re.search(r"\b(n?r?msl?e|mae|s?mape|mase|r2|squared|absolute|n?dcg|pearsonr?|spearmanr?)\b", words))


def is_timing(name: str) -> bool:
    """Whether the score is a run time, which differs on every run. The error of a predicted time is none."""
    words = _TIME_IN_THE_DATA.sub(" ", _words(name)).strip()
    if _STOPWATCH.search(words):
        return True
    return bool(_CLOCK.search(words)) and not _judges_predictions(words)


def _judges_predictions(words: str) -> bool:
    others = _EFFORT.sub(" ", _without_cutoffs(words))
    return bool(_LOWER.search(others) or _HIGHER.search(others))


def _words(name: str) -> str:
    """In lower case, with one space between them."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[^a-z0-9]+", " ", parted.lower()).strip()


def _without_cutoffs(words: str) -> str:
    """AP50 is an AP."""
    return re.sub(r"\b(m?ap|ndcg|mrr|hd|rouge|bleu|hits|acc|recall|precision)\d+\b", r"\1", words)
