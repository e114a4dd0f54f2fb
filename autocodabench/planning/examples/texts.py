"""Made-up text: messages with a topic, and sentences with names in them."""

from random import Random

from autocodabench.planning.examples.saving import Files, Row, as_json_lines

_OPENINGS = ["Hello, I have a question about", "Please help me with", "Something is wrong with", "Who can look at"]
_SUBJECTS = {
    "account": ["my password", "the login page", "my user name", "the email address", "my profile"],
    "billing": ["my invoice", "the refund", "a double charge", "my credit card", "the monthly fee"],
    "delivery": ["my parcel", "the courier", "the tracking number", "a late order", "the damaged box"],
}
_NAMES = {
    "PER": ["Ada", "Omar", "Mei Lin", "Florence", "Jordan Reyes", "Anna Maria Costa"],
    "LOC": ["Lima", "Oslo", "New Delhi", "Florence", "Jordan", "Costa Rica"],
}
_PATTERNS = ["PER flew to LOC today", "In LOC we met PER", "PER wrote to PER", "The road from LOC to LOC is long"]


def messages(random: Random) -> Files:
    rows = []
    for number in range(240):
        topic = random.choice(list(_SUBJECTS))
        aside = random.choice(list(_SUBJECTS))  # so that the topic is not always plain
        subjects = [*random.sample(_SUBJECTS[topic], random.randint(1, 2)), random.choice(_SUBJECTS[aside])]
        text = f"{random.choice(_OPENINGS)} {' and '.join(dict.fromkeys(subjects))}."
        rows.append({"id": f"m{number:03}", "text": text, "topic": topic})
    return {"messages.jsonl": as_json_lines(rows)}


def sentences(random: Random) -> Files:
    sizes = {"train": 120, "feedback": 30, "final": 30}
    return {f"{name}.jsonl": as_json_lines([_sentence(random) for _ in range(size)]) for name, size in sizes.items()}


def _sentence(random: Random) -> Row:
    tokens: list[str] = []
    tags: list[str] = []
    for word in random.choice(_PATTERNS).split():
        if word in _NAMES:
            name = random.choice(_NAMES[word]).split()
            tokens += name
            tags += [f"B-{word}", *[f"I-{word}"] * (len(name) - 1)]
        else:
            tokens.append(word)
            tags.append("O")
    return {"tokens": tokens, "tags": tags}
