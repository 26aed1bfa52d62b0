"""Counts the false alarms that the check for personal data and secrets raises on scientific text.

Usage: python -m benchmarks.sensitive CORPUS

CORPUS holds gold/*.jsonl (papers with their labelled entities) and jats/ (articles as XML). Each item is checked as
it stands and inside a JSON answer. Alarms are printed, so that a reader can tell false ones from true ones.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sci_etl.cache.sensitive import find_sensitive


def gold_papers(corpus: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(corpus.glob("gold/*.jsonl")):
        yield from map(json.loads, path.read_bytes().splitlines())


def entities(corpus: Path) -> Iterator[str]:
    for paper in gold_papers(corpus):
        yield from (entity["text"] for entity in paper["entities"])


def sentences(corpus: Path) -> Iterator[str]:
    for paper in gold_papers(corpus):
        for part in ("title", "abstract", "text"):
            yield from filter(None, re.split(r"(?<=[.?!])\s+(?=[A-Z])|\n", paper.get(part, "")))


def table_rows(corpus: Path) -> Iterator[str]:
    """Cells are joined by a bare space, the form in which they look most like one long number."""
    for path in sorted(corpus.glob("jats/*xml")):
        for row in ElementTree.parse(path).iterfind(".//{*}tr"):
            yield " ".join("".join(cell.itertext()).strip() for cell in row)


def as_answer(text: str) -> str:
    return json.dumps({"entities": [{"value": text, "evidence": [1]}]})


def trigger(text: str) -> str:
    """The fewest words in a row that raise the alarm."""
    words = text.split()
    runs = (" ".join(words[start : start + size]) for size in range(1, 9) for start in range(len(words)))
    return next(filter(find_sensitive, runs), text)


def microseconds(answer: str, repeats: int = 20) -> float:
    start = time.process_time()
    for _ in range(repeats):
        find_sensitive(answer)
    return (time.process_time() - start) / repeats * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    if not any(gold_papers(corpus)):
        parser.error(f"{corpus} has no gold/*.jsonl. Give the corpus folder.")

    for name, source in {"gold entities": entities, "gold sentences": sentences, "table rows": table_rows}.items():
        texts = list(source(corpus))
        alarms = [(kind, text) for text in texts if (kind := find_sensitive(text) or find_sensitive(as_answer(text)))]
        print(f"{name}: {len(alarms)} alarms in {len(texts):,}")
        for kind, text in alarms:
            print(f"  {kind}: {trigger(text)!a}")

    times = [microseconds(answer) for answer in map(as_answer, sentences(corpus)) if 250 <= len(answer) <= 350]
    median, mean = statistics.median(times), statistics.mean(times)
    print(f"answers of about 300 characters: median {median:.1f} us, mean {mean:.1f} us of processor time")


if __name__ == "__main__":
    main()
