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


def higher_is_better(name: str) -> bool | None:
    """None if the name says nothing, or both things. ERR alone may be an error, or the expected reciprocal rank."""
    words = re.sub(r"[^a-z0-9]+", " ", _split_camel_case(name)).strip()
    words = re.sub(r"\b(m?ap|ndcg|mrr|hd|rouge|bleu|hits|acc|recall|precision)\d+\b", r"\1", words)  # as in AP50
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
    return bool(_SAYS_NOTHING.search(re.sub(r"[^a-z0-9]+", " ", _split_camel_case(name))))


def is_for_numbers(name: str) -> bool:
    """Whether the metric takes its targets for amounts, even where they are a few whole numbers."""
    words = re.sub(r"[^a-z0-9]+", " ", _split_camel_case(name))
    return bool(re.search(r"\b(n?r?msl?e|mae|s?mape|mase|r2|squared|absolute|n?dcg|pearsonr?|spearmanr?)\b", words))


def is_timing(name: str) -> bool:
    """Such a score differs on every run."""
    return bool(re.search(r"(?<![a-z])((run)?time|duration|seconds?)(?![a-z])", _split_camel_case(name)))


def _split_camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
