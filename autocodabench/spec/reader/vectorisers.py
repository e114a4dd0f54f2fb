"""Section 4: TF-IDF or a bag of words in front of an estimator."""

import ast
import re
from typing import NamedTuple

from autocodabench.spec.expressions import calls_in, expression
from autocodabench.spec.reader.reader import Reader, names_in
from autocodabench.spec.reader.roles import COLUMN
from autocodabench.spec.reader.statements import Statement

_NAME = (
    r"(?<![\w`.])(?:(?P<tfidf>tf[-–/ ]?idf)|bag[- ]of[- ]words|word counts)"
    r"(?: (?:features|vectors|weights|vectori[sz]er))?(?![\w(])"
)
_LENGTHS = {"uni": 1, "bi": 2, "tri": 3}
_OPTIONS = "min_df|max_df|max_features|stop_words|sublinear_tf|lowercase|analyzer|ngram_range|binary|use_idf|norm"
_VALUE = r"\(\d, ?\d\)|'\w+'|\d+(?:\.\d+)?|True|False|None"
_DETAIL = re.compile(
    r"(?:[ (,]|\b(?:with|of|on|over|and|using|the)\b)*(?:"
    r"(?:(?P<unit>word|char(?:acter)?)[- ])?(?:"
    r"(?P<listed>uni(?:grams?|-)(?:(?:,? and |, | ?[+/] ?)bi(?:grams?|-)(?:(?:,? and |, | ?[+/] ?)trigrams?)?)?)"
    r"|(?:n-?grams )?up to (?P<longest>bi|tri)grams"
    r"|(?P<span>[1-9]-? ?(?:to|[-–]) ?[1-9])[- ]?grams|n-?grams (?:of |from )?(?P<range>[1-9] ?(?:to|[-–]) ?[1-9]))"
    rf"|`?(?P<option>{_OPTIONS}) ?= ?(?P<value>{_VALUE})`?|(?P<column>{COLUMN})(?<!\)`)(?: column)?)(?![\w-])",
    re.I,
)
_FOR_COUNTS = "`sklearn.naive_bayes.MultinomialNB()`"
_JOINT = re.compile(r"[ ),]*(?:and )?(?:followed by|then|fed (?:in)?to|into|->|→|\+)", re.I)


class Vectoriser(NamedTuple):
    """A class of scikit-learn's, and its arguments as code."""

    name: str
    arguments: dict[str, str]

    @property
    def call(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"sklearn.feature_extraction.text.{self.name}({arguments})"


def take_vectoriser(reader: Reader, statement: Statement) -> Vectoriser | None:
    """Its details are those that follow its name directly."""
    found = statement.take(_NAME)
    if not found:
        return None
    arguments: dict[str, str] = {}
    end = found.end()
    while detail := _DETAIL.match(statement.rest, end):
        is_estimator = detail["column"] and re.search(r"[`.][A-Z]\w+`$", detail["column"])
        given = _arguments_of(detail)
        if is_estimator or given.keys() & arguments.keys():
            break
        arguments |= given
        reader.add("data.text", names_in(detail["column"] or ""), statement)
        end = detail.end()
    joint = _JOINT.match(statement.rest, end)
    statement.blank(found.end(), joint.end() if joint else end)
    if stray := re.search(rf"\b(?:{_OPTIONS})(?= ?=)", _outside_calls(statement.rest)):
        question = f"It is not clear whether {stray[0]} belongs to the vectoriser or to the estimator."
        reader.ask(statement, question, "Write the whole pipeline as a call.", "baseline")
    statement.rest = re.sub(r"(?i)\bmultinomial na[iï]ve bayes\b", _FOR_COUNTS, statement.rest)
    return Vectoriser("TfidfVectorizer" if found["tfidf"] else "CountVectorizer", arguments)


def _outside_calls(text: str) -> str:
    return re.sub(r"`[\w.]+\([^`]*`", "", text)


def _arguments_of(detail: re.Match[str]) -> dict[str, str]:
    if detail["option"]:
        return {detail["option"]: detail["value"]}
    if detail["column"]:
        return {}
    if words := detail["listed"] or detail["longest"]:
        shortest, longest = 1, max(length for prefix, length in _LENGTHS.items() if prefix in words.lower())
    else:
        shortest, longest = map(int, re.findall(r"\d", detail["span"] or detail["range"]))
    is_of_characters = (detail["unit"] or "").lower().startswith("char")
    analyzer = {"analyzer": "'char'"} if is_of_characters else {}
    return analyzer | {"ngram_range": f"({shortest}, {longest})"}


def behind(vectoriser: Vectoriser, codes: list[str], reader: Reader, statement: Statement) -> list[str]:
    """The statement's estimator as a pipeline that starts with the vectoriser."""
    if len(codes) != 1 or "GaussianNB" in codes[0]:  # which takes no sparse matrix
        question = "It is not clear which estimator gets the weights of the words."
        reader.ask(statement, question, "Name one, like: TF-IDF followed by `LogisticRegression()`.", "baseline")
        return codes
    if "Vectorizer(" not in codes[0]:
        return [f"sklearn.pipeline.make_pipeline({vectoriser.call}, {codes[0]})"]
    if not _is_written_in(codes[0], vectoriser):
        reader.ask(statement, "Its words and its call name different vectorisers.", "Keep one of them.", "baseline")
    return codes


def _is_written_in(code: str, vectoriser: Vectoriser) -> bool:
    meant = {f"{name}={value}".replace(" ", "") for name, value in vectoriser.arguments.items()}
    for name, call in calls_in(expression(code) or ast.Constant(None)):
        written = {ast.unparse(keyword).replace(" ", "") for keyword in call.keywords}
        if name == vectoriser.name and meant <= written:
            return True
    return False
