"""An interval is {"start": 3, "end": 7}, and does not include its end."""


def is_interval(value):
    return isinstance(value, dict) and all(type(value.get(key)) is int for key in ("start", "end"))


def overlap(one, other):
    """The steps that are in both, as a share of those that are in either."""
    both = max(0, min(one["end"], other["end"]) - max(one["start"], other["start"]))
    return both / (length(one) + length(other) - both)


def length(interval):
    return max(0, interval["end"] - interval["start"])
