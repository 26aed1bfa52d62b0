"""Cutting a file into its records without holding all of it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from sci_etl.decoding import text_blocks


def pieces(path: Path, starts_in: Callable[[str], Iterable[int]]) -> Iterator[str]:
    """Yield what stands before the first start, and then the text from each start to the next."""
    held, fresh, size = "", [], 0
    is_prolog = True
    for block in chain(text_blocks(path), [""]):
        fresh.append(block)
        size += len(block)
        if block and size < len(held):  # Searching a long piece only when it has doubled keeps the time linear.
            continue
        text, last = "".join([held, *fresh]), 0
        for start in starts_in(text):
            if start or is_prolog:
                yield text[last:start]
                last, is_prolog = start, False
        held, fresh, size = text[last:], [], 0
    yield held
