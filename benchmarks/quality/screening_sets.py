"""Seeded samples of labelled records. Each set is (criteria, [(title, abstract, relevant)])."""

import csv
import json
import random

import rispy

TUNE_INCLUDES, TUNE_EXCLUDES, REPORT_EXCLUDES = 8, 40, 60
TOPIC_INCLUDES, TOPIC_EXCLUDES_EACH = 6, 2

TOPIC_CRITERIA = {
    "gambling": "Papers about gambling.",
    "drug harms": (
        "Include studies and case reports, in people or in animals, that describe a disease, injury or adverse effect "
        "caused by a drug or another chemical. Exclude papers that have nothing to do with drugs or toxic substances."
    ),
    "fuel cells": """We are reviewing materials for solid oxide fuel cells (SOFCs).

Include a paper if all of these hold:
- It concerns solid oxide or protonic ceramic fuel cells, or an electrode or electrolyte that is meant for one.
- It deals with materials: how they are made, how they perform or how they degrade. Reviews count too.
- It is written in English.

Exclude:
- papers only about polymer membrane or microbial fuel cells, batteries or supercapacitors;
- market studies, editorials and news items.

The year of publication and the operating temperature do not matter.""",
}


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def shuffled(records):
    return random.Random(0).sample(records, len(records))


def wilson(corpus, part):
    """Labelled by the authors of the review. The two parts share no record."""
    stem = "gold/screening_appenzeller2019_wilson"
    with (corpus / f"{stem}.csv").open(encoding="utf-8", newline="") as file:
        records = shuffled([(row["title"], row["abstract"], row["label"] == "1") for row in csv.DictReader(file)])
    includes = [record for record in records if record[2]]
    excludes = [record for record in records if not record[2]]
    excludes = excludes[-28:] + excludes[:-28]  # The records that the wording was tuned on come first.
    if part == "tune":
        sample = includes[:TUNE_INCLUDES] + excludes[:TUNE_EXCLUDES]
    else:
        sample = includes[TUNE_INCLUDES:] + excludes[TUNE_EXCLUDES:][:REPORT_EXCLUDES]
    return (corpus / f"{stem}.criteria.txt").read_text(encoding="utf-8").strip(), sample


def topic(corpus, name):
    """Labelled by rule: relevant records come from the topic's collection and name the topic in their title."""
    pools = _topic_pools(corpus)
    includes = pools.pop(name)[:TOPIC_INCLUDES]
    excludes = [record for pool in pools.values() for record in pool[:TOPIC_EXCLUDES_EACH]]
    return TOPIC_CRITERIA[name], [(*record, True) for record in includes] + [(*record, False) for record in excludes]


def _topic_pools(corpus):
    gambling = rispy.load(corpus / "exports/gambling-psycinfo_124.ris", encoding="utf-8")
    drugs = read_jsonl(corpus / "gold/bc5cdr_test_200.jsonl")
    cells = read_jsonl(corpus / "gold/sofc_exp.jsonl")
    return {
        "gambling": _titled("gambl", [(r.get("title") or r["primary_title"], r.get("abstract", "")) for r in gambling]),
        "drug harms": _titled("-induced", [(r["title"], r["abstract"]) for r in drugs]),
        # These full texts mark no abstract, but they start with it.
        "fuel cells": _titled("solid oxide fuel cell", [(r["title"], r["text"][:1000]) for r in cells]),
    }


def _titled(words, records):
    return shuffled([(title, abstract) for title, abstract in records if words in title.lower() and abstract])
