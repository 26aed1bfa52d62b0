"""Shared by the tests of the readers."""

import importlib
from pathlib import Path

import pytest

from sci_etl.papers.document import DamagedRecord, Document, Table

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not beside the repository")


def read(reader, path, content=None, encoding="utf-8"):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return list(importlib.import_module(f"sci_etl.papers.readers.{reader}").read(path))


def titles(records):
    return [record.title for record in records if isinstance(record, Document)]


def reasons(records):
    return [record.reason for record in records if isinstance(record, DamagedRecord)]


def lines(document):
    parts = [[b.caption, *b.header, *b.rows] if isinstance(b, Table) else [b.text] for b in document.blocks]
    return [line for part in parts for line in part]


def tables(document):
    return [block for block in document.blocks if isinstance(block, Table)]
