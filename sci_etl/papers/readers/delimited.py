"""A table with one record a row: CSV, TSV, Web of Science's tab export, or a workbook."""

from collections.abc import Iterator
from pathlib import Path

from sci_etl.tabular import TableError, UnknownColumnsError, read_table

from ..document import DamagedRecord, Document, UnreadableError
from .records import CONTENT_NAMES, KNOWN_NAMES, to_document

_ADVICE = "Name a column title, abstract or text."


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    found = False
    columns: list[str] = []
    try:
        for row in read_table(path, KNOWN_NAMES.__contains__):
            if CONTENT_NAMES.isdisjoint(row.cells):
                columns = list(row.cells)
                continue
            found = True
            place = f"row {row.line} of sheet {row.sheet}" if row.sheet else f"line {row.line}"
            if row.problem:
                yield DamagedRecord(f"The record at {place} is damaged: {row.problem}. Mend it, or export it again.")
            else:
                yield to_document({key: [cell] for key, cell in row.cells.items() if key in KNOWN_NAMES}, place)
    except UnknownColumnsError as error:
        raise UnreadableError(f"{error} {_ADVICE}") from error
    except TableError as error:
        raise UnreadableError(str(error)) from error
    if columns and not found:
        raise UnreadableError(f"The table has nothing to screen. Its columns are: {', '.join(columns)}. {_ADVICE}")
    if not found:
        raise UnreadableError("The table has a header and no records. Export it again.")
