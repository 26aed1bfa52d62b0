import csv
from collections import Counter
from types import SimpleNamespace

import pytest

from sci_etl.results.writer import write_results

STATUSES = ("included", "excluded", "pending", "unreadable", "duplicate")
FIELDS = {"material": {"type": "text", "unit": None}, "efficiency": {"type": "number", "unit": None}}


def summarise(outcomes, fields, **changes):
    statuses = Counter(outcome.status for outcome in outcomes)
    stage = {"model": "test/model", "temperature": 0, "votes": 1, "hits": 3, "misses": 1}
    return {
        "papers": {"total": len(outcomes), **{status: statuses[status] for status in STATUSES}},
        "entities": sum(len(outcome.rows) for outcome in outcomes),
        "unverified": sum(len(outcome.unverified) for outcome in outcomes),
        "cache": {"hits": 6, "misses": 2},
        "usage": {"requests": 2, "input_tokens": 900, "output_tokens": 80, "cost": None, "saved": None},
        "partial": False,
        "model": "test/model",
        "started_at": "2027-01-02T10:00:00+00:00",
        "finished_at": "2027-01-02T10:01:00+00:00",
        "version": "0.1.0",
        "answered": {"first": "2026-12-30", "last": "2027-01-02"},
        "settings": {"chunk_chars": 48000},
        "stages": {"relevance": {**stage, "prompt": "Solar cells."}, "extraction": {**stage, "prompt": "List cells."}},
        "fields": fields,
        **changes,
    }


def cite(outcome):
    return SimpleNamespace(authors=["Author A", "Author B"], journal="Journal", abstract="One.\nER  - \nTwo.")


@pytest.fixture
def write(tmp_path):
    """Write outcomes to a folder below tmp_path. Other keywords go into the summary."""

    def write(outcomes, name="results", *, fields=FIELDS, citations=cite, **changes):
        summary = summarise(outcomes, fields, **changes)
        written = write_results(tmp_path / name, outcomes, summary, fields=list(fields), citations=citations)
        return SimpleNamespace(folder=tmp_path / name, written=written.written, kept=written.kept_previous)

    return write


@pytest.fixture
def read_csv():
    def read_csv(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read_csv


@pytest.fixture
def typed(tmp_path):
    """Save a table that a person typed."""

    def typed(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return typed
