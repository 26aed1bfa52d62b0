"""What the tables that people type have in common: errors that name the line, and words for yes and no."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sci_etl.errors import UsageError

from .cells import cell_text

if TYPE_CHECKING:
    from sci_etl.tabular import TableRow

_YES = "include included incl in yes y true t 1 relevant eligible accept accepted keep"
_NO = "exclude excluded excl out no n false f 0 irrelevant ineligible reject rejected"
_VERDICTS = {
    **dict.fromkeys(_YES.split(), True),
    **dict.fromkeys([*_NO.split(), "not relevant", "non relevant", "not eligible", "not included"], False),
}


def read_rows(path: Path, is_known: Callable[[str], bool], expected: str) -> Iterator[TableRow]:
    """Yield a table's rows, or raise UsageError. `expected` says which columns the table should have."""
    from sci_etl.tabular import TableError, read_table  # Slow to import, and most runs read no table.

    try:
        for row in read_table(path, is_known):
            if row.problem:
                raise UsageError(f"{path}, line {row.line}: {row.problem}.")
            if "'" in "".join(row.cells.values()):
                row.cells = {key: cell_text(cell).strip() for key, cell in row.cells.items()}
            yield row
    except TableError as error:
        raise UsageError(f"{path}: {error} {expected}") from error
    except FileNotFoundError as error:
        raise UsageError(f"There is no file {path}. Check its path.") from error
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Check that it is a file that you may read.") from error


def parse_verdict(word: str) -> bool | None:
    """Return True for a word that includes, False for one that excludes, and None for any other."""
    word = unicodedata.normalize("NFKC", word).casefold().replace("_", " ").replace("non-", "non ")
    return _VERDICTS.get(" ".join(re.sub(r"[.,]0*$", "", word).split()))
