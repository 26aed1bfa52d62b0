"""`report.html`: a fixed page, followed by the results as JSON for its script to draw.

Text from papers and models is only ever data here. The script shows it through text nodes.
"""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sci_etl.stages.findings import Row

from .cells import to_json
from .outcome import Outcome
from .tables import WRITE_BUFFER, Columns

_ASSETS = Path(__file__).parent
_SCRIPTS = ("report_base.js", "report_decisions.js", "report_tables.js", "report_plots.js", "report_overview.js")
_PAPERS_PER_BLOCK = 100


def write_report(
    path: Path, outcomes: Sequence[Outcome], summary: Mapping[str, Any], columns: Columns, *, shown_from: Path
) -> None:
    """Write the page. Its links to PDFs lead from the folder `shown_from`."""
    head, _, tail = _asset("report.html").partition(b"<!-- results -->")
    start = shown_from.resolve()
    with path.open("wb", WRITE_BUFFER) as file:
        file.write(head.replace(b"<!-- style -->", b"<style>\n" + _asset("report.css") + b"</style>"))
        file.write(_block(b"run", {**summary, "columns": list(columns.items())}))
        for first in range(0, len(outcomes), _PAPERS_PER_BLOCK):
            batch = outcomes[first : first + _PAPERS_PER_BLOCK]
            file.write(_block(b"papers", [_paper(outcome, columns, start) for outcome in batch]))
        file.write(b"<script>\n" + b"\n".join(map(_asset, _SCRIPTS)) + b"</script>" + tail)


def _asset(name: str) -> bytes:
    return (_ASSETS / name).read_bytes()


def _block(kind: bytes, data: object) -> bytes:
    # With no "<" or "&" left, nothing is markup. Chromium parses a template faster than a script element.
    text = to_json(data).replace(b"<", rb"\u003c").replace(b"&", rb"\u0026")
    return b'<template class="%s">%s</template>\n' % (kind, text)


def _paper(outcome: Outcome, columns: Columns, start: Path) -> tuple[object, ...]:
    """In the order that `readPaper` in report_base.js expects."""
    return (
        outcome.paper,
        outcome.status,
        outcome.reason,
        outcome.title,
        outcome.doi,
        outcome.year,
        outcome.excluded_at,
        outcome.read,
        outcome.has_full_text,
        outcome.duplicate_of,
        outcome.decided,
        outcome.flags,
        _link(outcome.path, start) if outcome.path[-4:].lower() == ".pdf" else "",
        [_row(row, columns) for row in outcome.rows],
        [_row(row, columns) for row in outcome.unverified],
    )


def _row(row: Row, columns: Columns) -> tuple[object, ...]:
    return (list(map(row.values.get, columns)), row.quote, row.page, row.section, row.flags, row.printed, row.problem)


def _link(path: str, start: Path) -> str:
    folder, name = os.path.split(path)
    return f"{_folder_link(folder, start)}/{quote(os.fsencode(name))}"


@lru_cache(maxsize=256)
def _folder_link(folder: str, start: Path) -> str:
    target = Path(folder).resolve()
    try:
        return quote(os.fsencode(Path(os.path.relpath(target, start)).as_posix()))
    except ValueError:  # On another Windows drive.
        return target.as_uri()
