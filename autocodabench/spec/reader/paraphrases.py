"""Other ways of saying what the rules know. Each is put into the rules' own words before they read a sentence."""

import re

from autocodabench.spec.known import METRIC_NAME
from autocodabench.spec.reader.fields import home_of
from autocodabench.spec.reader.reader import NAME, NAMES
from autocodabench.spec.reader.statements import Statement

_PEOPLE = r"(?:the )?(?:participants|entrants|competitors|students|teams)"
_BY_SECTION = {
    1: [
        (r"\bwe (?:collect|take|accept|receive)\b(?= (?:only )?(?:code|predictions|results))", "teams submit"),
        (r"(?<=predictions), not code|(?<=code), not predictions|\bkaggle[- ]style", ""),
        (r"\bprediction files are not accepted", "teams submit code"),
        (r"\b(upload|submit|send)(s? their) predicted \w+", r"\1\2 predictions"),
        (r"\b(?:send|give) us your\b", "send their"),
        (r"\bupload of (?:an? )?predictions", "upload predictions"),
        (r"\b(upload|submit|send)s? (?:their|an?|one) (?:forecasts?|scores?|predicted masks?)\b", r"\1 predictions"),
        (r"(?<=predictions) (?:per|for each|for every) (?:test )?(?:image|row|candidate|[\w–-]+ pair)(?=\W*$)", ""),
        (r"(?<=tagging) \(BIO\)|(?<=forecasting),(?: one| a single| several| many| multiple) series\b", ""),
        (r", (?:the )?most relevant first\b|\b(?:larger|higher) scores rank (?:earlier|higher|first)\b", ""),
        (r"\bnone of their code is run", "no code is run"),
        (r"; the test (?:rows|inputs|labels|data|set) (?:are|is) (?:never|not) (?:released|shown|published)", ""),
        (r"\b(?:moderately|mildly|slightly|heavily|highly|roughly|nearly) (?=(?:im)?balanced)", ""),
        (r"; (?:some|a few) `[^`]+` (?:cells|values) are (?:empty|missing)", ""),
        (r"\b(?:hard|crisp) (?=labels?\b)", ""),
        (r"(?<=regression)(?:,| with| on| of)? (?:an? |one )?(?:single |continuous |numeric ){1,2}target", ""),
        (r", one (?:row|label|prediction|number|value) (?:per|for each) \w+(?: \w+)?(?=\W*$)", ""),
        (rf"(?<=binary classification),? \(?{NAME} (?:versus|vs\.?) {NAME}\)?", ""),
    ],
    2: [
        (rf"{_PEOPLE} (?:do not|don't|never|must not|will not) (?:get|see|receive) ({NAMES})", r"hide \1"),
        (rf"(?:please )?keep ({NAMES}) (?:away |hidden |secret )?from {_PEOPLE}", r"hide \1"),
        (rf"(?<=`) (?:must |should |may )?(?:never|not) reach(?:es)? {_PEOPLE}", " is hidden"),
        (
            rf"^(?:leakage: )?(`[^`]+`) [^`;]+, so {_PEOPLE} (?:must never|must not|do not|never) (?:see|get) it",
            r"hide \1",
        ),
        (r"\bscore (?=the (?:feedback|final) phase on)", ""),
        (r"\b(stays?|is|are) (?:kept )?(?:private|secret|with the organi[sz]ers)(?=\W*$)", r"\1 hidden"),
        (r"\b(?:rows are )?identified by|\bkeyed by|\bthe (?:row )?id(?:entifier)?(?: column)? is(?= `)", "id column"),
        (r"(?<=`) is the (?:unique |row )?key", " is the id"),
        (r"\b(\d+) as the (?:random )?seed", r"seed \1"),
        (r"\bkeep (\S+) back\b", r"hold out \1"),
        (r"(?<=\d), (?:and )?the rest (?:is )?for training(?=\W*$)", ""),
        (r"(?<=\w )log(?= `[^`]+\.(?:csv|tsv|xlsx|parquet)`)", "file"),
        (r"\btrain(?:ing)? first, then (?:feedback, then final|test)\b", ""),
        (r"^`[^`]+` has (?:a few |some )?gaps; the baseline(?:'s \w+)? handles them(?: itself)?", "left in"),
        (r"\bone row for each of (?=\d)", ""),
        (r"(?<=`),? in (?:that|time|date) order(?=\W*$)", ""),
        (
            r"\((\w+) (?:is|for|if|means) ([^(),;]+)[,;] (\w+) (?:is|for|if|means|otherwise) ?([^(),;]*)\)",
            r"(\1 = \2, \3 = \4)",
        ),
        (r"\brandom sample of", "random"),
        (r"(?<=`) (?:must|should|may) (?:never|not) be (?:shown|given) to participants", " is hidden"),
        (r"\bthe id(?= `)", "id column"),
        (r"\bthe (?:label|target in)(?= `)", "the target"),
        (r"\bthe measurements(?= `)", "the features"),
        (r"(?<=`) \((?:the )?paths? (?:of|to) (?:the |an? )?(?:PNG|JPE?G|image|mask)(?: files?|s)?\)", ""),
        (r"\bthe \w+'s own(?= split)", "our own"),
        (r"\b(?:two|three) (?=files: `)", ""),
        (r"\bas supplied(?:; do not re-?split)?", "as it is"),
        (r"(?<=`), laid out the same way|(?<=test set), whose (?:answers|labels) stay (?:secret|hidden)", ""),
        (r"\b(season is \d+ \w+) long\b", r"\1"),
        (r"\b(?:sort|order) by(?= `)|\boldest to newest by", "temporal by"),
        (r"(?<=the )remaining (?=\d)|(?<=public )leaderboard ?|(?<=private )leaderboard ?", ""),
        (r"\b(?:a |one )?(?:half|third|quarter|fifth)(?: of the \w+)? \((\d+%)\)", r"\1"),
        (r"\b(?:with )?(`[^`]+`) as the groups?", r"grouped by \1"),
        (r"\b\w+-disjoint(?: groups)?", "grouped"),
        (r"\btest (?:share|fraction|proportion)\b", "test"),
    ],
    3: [
        (r"\b\w+ \(`?([01])`?\)(?= (?:is|as) the positive)", r"`\1`"),
        (r"\b([01]) \(\w+\)(?= (?:is|as) the positive)", r"`\1`"),
        (r"(?<=per image),? and then the mean\b|, averaged over the (?:two |three )?targets(?=\W*$)", ""),
        (r"\b(higher|lower|larger|smaller)(?: wins|,? the better)\b", r"\1 is better"),
        (r"(?<=MSE),? \(?(?:no|not its|not the|without the) (?:square )?root\)?", ""),
        (r"^not (?:needed|required|computed|reported)\W*$", "none"),
        (r"\b(?:plain|ordinary|overall) (?=accuracy)|\bunweighted (?=(?:cohen's )?kappa)|\bsupport-(?=weighted)", ""),
        (r"(?:the )?(?:share|fraction|proportion) of (?:\w+ correctly \w+|correct \w+)(?=\W+`)", "accuracy"),
        (rf"((?:{METRIC_NAME})`?|\)`),? \(?in (?:the )?(?:target's )?(?:original|own|same) units\)?", r"\1"),
    ],
    4: [
        (r"\blimited to (?=(?:a )?depth)|\botherwise (?=default)", ""),
        (r"\b(alpha|(?-i:C))(?: of)? (\d+(?:\.\d+)?)\b", r"\1=\2"),
        (r"(encode `[^`]+`) first", r"\1"),
        (r"(?<=`) on (?:the )?(?:flattened|raw) pixels(?=\W*$)|^pointwise regression with (?=`)", ""),
        (r"(?<=TF-IDF) on words\b|(?<=^naive) \(repeat the last value\)", ""),
        (r"^it defines a class `Model` with `fit` and `predict`", ""),
    ],
    5: [
        (r"\bneeds the organi[sz]ers?'s? approval", "needs approval"),
        (r"^the organi[sz]ers approve (?:each|every) \w+(?=\W*$)", "registration needs approval"),
        (r"\b(?:every|each) day\b", "per day"),
        (r"\bno daily (?:limit|cap)\b", "no limit per day"),
        (r"(?<=one submission) only\b", ""),
        (r"\b(?:with )?a ceiling of\b", "at most"),
        (r", except (?:in |for )?(the final phase)(?:, which)?", r"; \1"),
    ],
    7: [(r"\bstraight (?=after)", ""), (r"\((?:this is )?the only phase\)", "(single phase)")],
}


def put_plainly(statement: Statement) -> None:
    section = home_of(statement.field) or statement.section
    for pattern, plain in _BY_SECTION.get(section, []):
        statement.rest = re.sub(pattern, plain, statement.rest, flags=re.I)
