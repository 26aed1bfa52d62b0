"""Measure the check of numbers and units on labelled papers, and the stages' own speed. No model is needed.

Usage: python benchmarks/verification.py GOLD_FOLDER [--show]

The folder holds `measeval_eval.jsonl` and `sofc_exp.jsonl`. Even records are the tuning part and odd ones the test
part; `--show` lists the tuning part's failures. True values are read from the labelled spans by rules that share no
code with the product.
"""

import asyncio
import json
import random
import re
import sys
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

from sci_etl.llm.client import Answer
from sci_etl.papers.paper import Paper
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.prompts import Prompt
from sci_etl.stages.screening import Screen

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
LABELLED = re.compile(
    r"(?P<sign>(?<![\w%‰°])[−–-])?(?<![\w.])(?<![A-Za-z][−–-])(?P<digits>\d+(?:,\d{3})*(?:\.\d+)?)(?!\d*\))"
    r"(?: ?× ?10(?P<power>[−–-]?\d+))?"
)
BOUND_OR_RANGE = re.compile(r"[<>≤≥]|\d ?[–-] ?\d.* |\b(?:than|below|above|over|up to|between)\b|\d.* to .*\d")


class Fixed:
    """A client with one answer."""

    model = "fixed"

    def __init__(self, answer):
        self.text = json.dumps(answer)

    async def complete(self, request):
        return Answer(self.text)


def prompt_for(fields):
    return Prompt.parse(f"---\nfields: {fields}\n---\nExtract.")


async def check(prompt, text, position, value):
    """Return the verified row, if any, for a value that cites the line at a position of the text."""
    entity = {"value": value, "evidence": [text.count("\n", 0, position) + 1]}
    extractor = Extractor(prompt, Fixed({"entities": [entity]}), chunk_chars=len(text) + 200)
    rows = (await extractor.extract(Paper(text=text))).rows
    return rows[0] if rows else None


def true_values(span):
    values = [
        Decimal(f"{'-' * bool(found['sign'])}{found['digits'].replace(',', '')}").scaleb(
            int(re.sub("[−–]", "-", found["power"] or "0"))
        )
        for found in LABELLED.finditer(span)
    ]
    words = re.findall(r"[a-z]+(?:-hundred)?", span.lower())
    return values or [
        Decimal(WORDS.index(word.split("-")[0]) * (100 if "-" in word else 1))
        for word in words
        if word.split("-")[0] in WORDS
    ]


def alterations(value, rng):
    """The slips that models make: a wrong digit, a moved point, a lost sign or digit, rounding, swapped digits."""
    sign, digits, exponent = value.as_tuple()
    place = rng.randrange(len(digits))
    wrong = (*digits[:place], (digits[place] + rng.randrange(1, 10)) % 10, *digits[place + 1 :])
    altered = [
        Decimal((sign, wrong, exponent)),
        value.scaleb(rng.choice([-3, -1, 1, 3])),
        -value,
        Decimal((sign, digits[1:] or digits, exponent)),
        round(value, max(0, -exponent - 1)),
        Decimal((sign, (*digits[1::-1], *digits[2:]), exponent)),
    ]
    return [other for other in altered if other != value]


async def measeval(records, show):
    prompt, rng, counts = prompt_for("{value: number}"), random.Random(0), Counter()
    for record in records:
        text = re.sub(r"(?<=[a-z)%]{2}\.) (?=[A-Z])", "\n", record["abstract"])
        printed = {value for word in text.split() for value in true_values(word)} | set(true_values(text))
        for span in (entity for entity in record["entities"] if entity["type"] == "Quantity"):
            for value in true_values(span["text"]):
                passed = bool(await check(prompt, text, span["start"], float(value)))
                counts.update({"true": 1, "passed": passed})
                if show and not passed:
                    print("  lost", value, "|", text[max(0, span["start"] - 20) : span["end"] + 20])
                for other in alterations(value, rng):
                    row = await check(prompt, text, span["start"], float(other))
                    counts.update({"altered": 1, "stopped": not row})
                    if other not in printed:
                        counts.update({"absent": 1, "absent stopped": not row})
                        if show and row:
                            print("  let through", other, "for", value, "|", row.printed, row.quote)
    return (
        f"true numbers passed {share(counts, 'passed', 'true')}; "
        f"altered stopped {share(counts, 'stopped', 'altered')}; "
        f"of those that the paragraph does not print elsewhere {share(counts, 'absent stopped', 'absent')}"
    )


async def sofc(records, show):
    """Power densities into W/cm^2, from a model that copies the unit, drops it, or swaps mW and W."""
    prompt, counts = prompt_for("{value: {type: number, unit: W/cm^2}}"), Counter()
    for record in records:
        for span in (entity for entity in record["entities"] if entity["type"] == "VALUE"):
            unit = re.search(r"(m?)W[ ·∙]?(?:/cm2|cm[−–-]2)", span["text"])
            for value in true_values(span["text"]) if unit else ():
                right = float(value.scaleb(-3 if unit[1] else 0))
                swapped = f"{value} {'W' if unit[1] else 'mW'}/cm2"
                for how, given in (("copied", f"{value} {unit[0]}"), ("dropped", float(value)), ("swapped", swapped)):
                    row = await check(prompt, record["text"], span["start"], given)
                    is_right = bool(row) and row.values["value"] == right
                    is_plain = bool(row) and not row.flags and bool(BOUND_OR_RANGE.search(span["text"]))
                    counts.update({how: 1, f"{how} right": is_right, "wrong": bool(row) and not is_right})
                    counts.update({"unflagged": is_plain})
                    if show and how != "swapped" and (is_plain or not is_right):
                        print(
                            " ",
                            how,
                            given,
                            row and row.values,
                            "|",
                            record["text"][span["start"] - 30 : span["end"] + 30],
                        )
    return (
        f"unit copied: right {share(counts, 'copied right', 'copied')}; "
        f"unit dropped: right {share(counts, 'dropped right', 'dropped')}; "
        f"wrong values in the table {counts['wrong']}; bounds and ranges without a flag {counts['unflagged']}"
    )


def share(counts, part, whole):
    return f"{counts[part]} of {counts[whole]} ({counts[part] / counts[whole]:.1%})"


def invented_paper(sentences, rows):
    """A paper, and an answer with a row for each of some evenly spread lines."""
    lines = ["The films were annealed in air and then examined by several methods, as the section below describes."]
    lines *= sentences
    entities = []
    for row in range(rows):
        line = (row + 1) * sentences // rows - 1
        lines[line] = f"The cell with absorber Mix{row}A reached an efficiency of {10 + row / 100:.2f}% in the test."
        entities.append({"material": f"Mix{row}A", "efficiency": round(10 + row / 100, 2), "evidence": [line + 1]})
    return Paper("p", "A title", " ".join(lines[:12]), "\n".join(lines)), {"entities": entities}


async def microseconds(call, paper, repeats):
    """The least CPU time of five rounds."""
    times = []
    for _ in range(5):
        start = time.process_time()
        for _ in range(repeats):
            await call(paper)
        times.append((time.process_time() - start) / repeats * 1e6)
    return min(times)


async def speed():
    prompt = prompt_for("{material: text, efficiency: number}")
    paper, answer = invented_paper(300, 3)
    screen = Screen(Prompt.parse("Solar cells."), Fixed({"reason": "It is about solar cells.", "relevant": True}))
    print(f"judge: {await microseconds(screen.judge, paper, 2000):.1f} µs")
    for sentences, rows, repeats in ((300, 3, 500), (3_000, 300, 5), (30_000, 3_000, 1)):
        paper, answer = invented_paper(sentences, rows)
        extractor = Extractor(prompt, Fixed(answer), chunk_chars=len(paper.text))
        took = await microseconds(extractor.extract, paper, repeats)
        print(f"extract, {len(paper.text) // 1000:,} kB, {rows:,} rows: {took:,.0f} µs")


async def main(folder, show):
    for name, measure in (("measeval_eval", measeval), ("sofc_exp", sofc)):
        records = [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]
        print(f"{name}, tuning part: {await measure(records[::2], show)}")
        print(f"{name}, test part: {await measure(records[1::2], False)}")
    await speed()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1]), "--show" in sys.argv))
