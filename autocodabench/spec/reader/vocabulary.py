"""The words that may be left over in a sentence that sets a decision, and the sentences that set none.

No word here may negate, qualify or select. Whatever is not listed makes a question.
"""

from autocodabench.spec.known import METRIC_NAME


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ANYWHERE = _words("""
    a an the and of in on for to as is are be it its with by from at we our us they their them this that which will
    use uses used using please s ll i my has have each all participants participant students teams team entrants
    organiser organizer organisers organizers competition challenge via your
    pupil pupils competitor competitors contestant contestants
""")
_TASK = _words("""
    needs need task problem kind submission submissions submit submits upload uploads send sends hand zip
    zipped file python class method methods implementing implements implement exposing exposes defining defines
    containing contains holding code model predictions prediction predicted value values number label labels line row
    per sample test set run runs re rerun trained train trains retrain retrained executed hidden data platform server
    side ingestion program calls rows csv text plain then imbalanced balanced output called scikit learn sklearn style
    compatible must offer offers offering provide provides providing supply expose implemented import imports imported
    entrant entry entries fitted fit fits refit refitted servers ourselves score scores scored locally offline return
    returns writes archive module object api digit grade category integer float unseen synthetic evaluate evaluated
    call
""")
_DATA = _words("""
    standard default seed data dataset set sets source file table column columns target features feature label scikit
    learn sklearn ships shipped bundled built provided supplied own generated synthetic rows row samples sample images
    records examples split splits splitting policy train training test testing validation feedback final phase public
    private held hold holdout out size sizes into goes go form forms make up groups total whole fixed stratification
    simple plain baseline numbers numeric categories categorical text missing values value then gaps cells holds
    contains there uniform tests itself serves both phases even sole release before points instances observations
    cases reserved reserve aside drawn assigned divided respectively everything uniformly
    named called scored dev development
""")
_METRIC = _words("""
    metric metrics primary secondary secondaries main score scores scored scoring rank ranked ranks ranking also
    report reported show shown shows too well additionally alongside leaderboard submissions evaluated evaluation
    measured computed test set hidden direction role sorted sort order confidence interval intervals ci scikit learn
    sklearn over rows predicted probabilities predictions labels coefficient correlation taking treating display
    displayed track tracked plus decides decided ordered
""")
_BASELINE = _words("""
    baseline baselines trivial modest model estimator classifier regressor regression pipeline always predict predicts
    predicting default defaults settings parameters hyperparameters plain simple trained fitted fit training set data
    features inputs numbers numeric categories categorical text columns missing values value gaps after then scikit
    learn sklearn class label target single standard built trains given applied column feature input
    variable variables before fitting estimators ones
""")
_RULES = _words("""
    code under there submission submissions submit submits upload uploads entries entry times per day daily total
    overall max maximum most up limit limits limited cap caps capped allowed may can make get gets must within run
    runs finish execution time compute phase phases feedback development dev final evaluation test public private
    during wall clock docker image registration leaderboard automatically into then exactly while open runtime killed
    stopped whose step anyone whole altogether over takes take allows allow permits accepts budget just throughout
    across
""")
_SCHEDULE = _words("""
    start starts starting begins beginning opens open opening launch end ends ending closes close closing until
    through deadline deadlines date dates times zone timezone lasts lasting duration followed then inclusive about
    least roughly around between main follow follows same immediately directly afterwards after right next following
    later
""")
GLUE = {
    1: _ANYWHERE | _TASK,
    2: _ANYWHERE | _DATA,
    3: _ANYWHERE | _METRIC,
    4: _ANYWHERE | _BASELINE,
    5: _ANYWHERE | _RULES,
    7: _ANYWHERE | _RULES | _SCHEDULE,
}

_AUTHOR = r"(?-i:[A-ZÀ-Ý][\w.]+)"
# Parts of any sentence that only cite, explain or mark.
REMARKS = (
    r"\((?:note|nb|see|cf|cite)\b[^()]*\)|\b(?:note|nb)\**: .*|\((?:given|inferred)\)"
    r"|\(?\[[^\[\]]*[A-Za-z][^\[\]]*\](?:\[[^\[\]]*\]|\([^()]*\))\)?|\[[^\[\]]*(?:Ch\.|§|\d{4})[^\[\]]*\]"
    rf"|https?://\S+|; (?:see|cf\.?|cite) [^;]+|(?:{_AUTHOR}(?:,| and| &) ){{0,5}}{_AUTHOR}(?: et al\.?)?,?"
    r" \(?(?:19\d\d|20[01]\d|202[0-5])\b\)?(?=[);])|\b(?:CC[ -]BY[\w -]*\d\.\d|CC0|BSD-\d(?:-Clause)?)"
    r"|(?<=[\w`),] )(?:chosen |picked )?(?:because|since(?! \d| \w+ \d)) [^;,()]+|\b(?-i:(?:Mon|Tues?|Wed"
    r"(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?),?(?= \d| (?-i:[A-Z])\w+ \d)|\bno download(?: needed| required)?"
    r"|, as the \w+ is \w+(?=[);.])"
)
_EXPECTING = (
    r"(?:expect\w*|about|around|roughly|near|probably|should|above|below|scores?|scoring|gives?|giving|gets?|reach\w*|lands?|at"
    rf"|an?|of|it|we|which|[≈~→=κ]|f\d|{METRIC_NAME})"
)
EXPECTED_SCORE = (
    rf"(?:[,;(] ?| (?=[→≈~]))(?:(?:{_EXPECTING} ?){{1,6}}[-−]?\d[\d.,]*\d?%?(?: ?[-–] ?\d[\d.]*%?)?"
    rf"(?: {METRIC_NAME})?|[\d.]+ by construction|0\.\d\d+)(?=\W*$|[;)])"
)
REASONS = r", (?:which|whose|so|as|robust|chosen) (?:[^;() ]+ )+[^;]+|, for (?:information|reference)"
BECAUSE = r"\b(?:because|since) [^;,()]+"
# Words that keep something out of one of the sets.
SEPARATION = (
    r"(?:in|on|to) both (?:sets|splits|sides|parts|train\w*|(?:the )?train\w*(?: set)? and)|(?:in|across) two sets"
    r"|(?:stays?|kept|remains?) (?:together|in one set)|(?:unseen|never seen) in training"
)
# A clause beside a decision may be a comment, if it is more than a word or two, which could be a qualifier.
COMMENTS = (
    rf"{REASONS}|\([^()]+ [^()]+\)|(?:;| [-–—]) (?:[^;() ]+ ){{2,}}[^;]+|, (?:an?|for|suited|to|in) (?:[^;() ]+ )+[^;]+"
)
QUALIFIERS = (
    r"but|unless|if|when|whenever|per|for each|separately|either|maybe|perhaps|provisional\w*|tbd|or|first|last"
)
# Whole sentences of the planner's template.
HARMLESS = (
    r"\W*(?:cite\b|see\b|cf\b|references?\b|(?:we )?expect(?:ed)?\b.*\d|(?:chosen |picked )?because\b|we "
    r"(?:chose|prefer) it\b.* because\b"
    r"|.*\bshould (?:score|reach|get|land|give)\b|.*\b(?:scores?|reach(?:es)?|gets?) (?:about|around|roughly|~|≈)"
    r"|the (?:test (?:set|labels) (?:is|are|stays?) hidden|training (?:set|data) is public)\W*$"
    r"|participants (?:never|do not|don't) see the test labels\W*$)"
)
PREAMBLE = (
    r"\bphase [12]\b|\bplanner\b|\bthis (?:plan|document)\b|^\W*(?:written|drafted|generated|date|version|status)\b"
)
# An unread sentence of sections 2 to 4 goes to the pages with a warning. With one of these it is asked about as well.
OPERATIONS = (
    r"drop\w*|remov\w+|discard\w*|exclud\w+|except|omit\w*|ignor\w+|skip\w*|filter\w*|only|restrict\w*|subset|hid(?:e|den)"
    r"|withh\w+|dedup\w*|duplicates?|keep|kept|le(?:ave|ft) out|(?:sub|over|under|re|down|up)-?sampl\w+"
    r"|smote|rebalanc\w+"
    r"|(?:re)?weigh(?:t\w*)?|augment\w*|noise|normali[sz]\w+|standardi[sz]\w+|(?:re)?scal(?:e|ed|es|ing)"
    r"|log|log-\w+"
    r"|logarithm\w*|transform\w*|convert\w*|encod\w+|imput\w+|fill\w*|replac\w+|clip\w*|cap(?:ped)?|round(?:ed)?"
    r"|threshold\w*|binari[sz]\w+|bin(?:ned|s)|merg\w+|join\w*|combin\w+|aggregat\w+|averag\w+|select\w*"
    r"|pca|outliers?|complete cases"
    r"|tun(?:e|ed|ing)|grid|calibrat\w+|ensembl\w+|early stopping|cross-?[ -]?validat\w+|folds?|shuffl\w+|sort\w*"
    r"|stratif\w+|minus|subtract\w*|penal\w+|instead|flip\w*|swap\w*|relabel\w*|regulari[sz]\w+"
)
WITHHOLDING = (
    r"drop\w*|remov\w+|exclud\w+|except|omit\w*|only|hid(?:e|den)|withh\w+|private|secret|le(?:ave|ft) out|strip\w*"
)
OTHER_TASKS = (
    r"multi-?[ -]?(?:label|output|target)|tags?|several|one or more|at once|ordinal|rank\w*|forecast\w*|time[- ]series"
    r"|future|clustering|segmentation|detection|reinforcement|translation|generation|survival|interactive"
    r"|the rest|quantiles?"
)
# Those of OTHER_TASKS that only describe a task of this kind.
OWN_WORDS = {
    "multilabel": r"multi-?[ -]?label|tags?|several|one or more|at once",
    "ranking": r"rank\w*",
    "forecasting": r"forecast\w*|time[- ]series|future",
    "tagging": r"tags?",
    "segmentation": r"segmentation",
    "several targets": r"multi-?[ -]?(?:output|target)|several|at once",
}
# In a task of this kind, words with one of these are read or asked about.
DELICATE_WORDS = {
    "multilabel": r"separat\w+|delimit\w+|hierarch\w+",
    "ranking": r"pairwise|listwise|cut-?off|top[- ]\w+",
    "forecasting": r"season\w*|period\w*|cycles?|horizons?|intervals?|rolling|ahead",
    "tagging": r"nested|overlapping|IOB\w*|BIO[EL]\w*|BILOU",
    "segmentation": r"instances?|panoptic|boxes",
}
VECTORISER_WORDS = r"tf[-–/ ]?idf|bag[- ]of[- ]words|(?:n-?|uni|bi|tri)grams?|(?:Tfidf|Count|Hashing)Vectorizer"
NEGATIONS = r"(?<!vs )(?<!vs\. )(?<!or )(?:no|not|neither|nor|cannot|never|without|none|\w+n't)"
# Narrower than WITHHOLDING, for reasons, which often say "only" or "not" of a column and mean no such thing.
KEEPING_BACK = (
    r"drop\w*|remov\w+|exclud\w+|omit\w*|hid(?:e|den)|withh\w+|private|secret|le(?:ave|ft) out|leak\w*|unavailable"
    rf"|{NEGATIONS}(?: \S+){{0,3}} (?:sees?|seen|given|shown|shared|available|known|used?|gets?|inputs?|features?)"
)
