"""Made-up tables. In each, the target follows from the inputs and some noise."""

from datetime import date, timedelta
from random import Random

from autocodabench.planning.examples.saving import Files, Row, as_csv, as_json_lines


def buildings(random: Random) -> Files:
    rows = []
    for number in range(200):
        area, windows, walls = random.randint(40, 200), random.randint(2, 20), random.choice(["brick", "wood"])
        heating = 0.3 * area + windows + (12 if walls == "wood" else 0) + random.gauss(0, 4)
        cooling = 10 + 0.1 * area + 2 * windows + random.gauss(0, 3)
        inputs = {"building": f"B{number:03}", "area": area, "windows": windows, "walls": walls}
        rows.append(inputs | {"heating": round(heating, 1), "cooling": round(cooling, 1)})
    return {"buildings.csv": as_csv(rows)}


def dishes(random: Random) -> Files:
    tag_of = {"sugar": "sweet", "chilli": "hot", "lemon": "sour", "butter": "very rich"}
    rows = []
    for _ in range(200):
        grams = {ingredient: random.randint(0, 50) for ingredient in tag_of}
        tags = [tag for ingredient, tag in tag_of.items() if grams[ingredient] + random.gauss(0, 6) > 27]
        rows.append(grams | {"tags": "|".join(tags)})
    return {"dishes.csv": as_csv(rows)}


def searches(random: Random) -> Files:
    rows = []
    for query in range(50):
        for relevance in random.sample([2, 1, 1, 0, 0, 0, 0, 0], 8):
            match, clicks = random.gauss(3 + relevance, 1), random.randint(0, 30) + 5 * relevance
            rows.append({"query": f"q{query:02}", "match": round(match, 2), "clicks": clicks, "relevance": relevance})
    return {"results.csv": as_csv(rows)}


def sales(random: Random) -> Files:
    by_weekday = [0.8, 0.7, 0.9, 1.0, 1.3, 1.6, 0.5]
    rows = []
    for day in (date(2024, 1, 1) + timedelta(days) for days in range(16 * 7)):
        for shop, usual in {"centre": 200, "harbour": 60, "station": 120}.items():
            sold = usual * by_weekday[day.weekday()] * random.gauss(1, 0.06)
            rows.append({"day": day, "shop": shop, "sold": round(sold)})
    return {"sales.csv": as_csv(rows)}


def bursts(random: Random) -> Files:
    rows = []
    for _ in range(120):
        start = random.randint(0, 20)
        end = start + random.randint(4, 10)
        readings = [round(random.gauss(3 if start <= step < end else 0, 0.8), 1) for step in range(30)]
        rows.append({"readings": readings, "burst": {"start": start, "end": end}})
    return {"signals.jsonl": as_json_lines(rows)}


def machine_logs(random: Random) -> Files:
    readings: list[Row] = []
    failures: list[Row] = []
    for number in range(150):
        machine, wear = f"M{number:03}", random.random()
        readings += [{"machine": machine, "heat": round(random.gauss(60 + 20 * wear, 4), 1)} for _ in range(6)]
        if wear + random.gauss(0, 0.15) > 0.6:
            failures.append({"machine": machine})
    return {"raw/readings.csv": as_csv(readings), "raw/failures.csv": as_csv(failures)}
