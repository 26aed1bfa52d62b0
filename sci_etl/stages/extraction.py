"""The extraction stage: a paper's chunks to the model, and checked rows back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from sci_etl.llm.client import Answer, Client, Request
from sci_etl.llm.errors import TooLongError, UnansweredError

from . import small_model as small
from .answers import read_entities
from .asking import AtFloorError, ask, ask_all
from .chunks import CHUNK_CHARS, Chunk, Lines, halves, make_chunks, numbered
from .findings import Extraction
from .merging import distinct, merge
from .name_lists import NameLists
from .passages import Passage, Source
from .verification import verify
from .wording import extraction_schema, extraction_system, name_lists_schema, name_lists_system

if TYPE_CHECKING:
    from sci_etl.llm.tools import Tool
    from sci_etl.papers.paper import Paper

    from .prompts import Prompt


class Extractor:
    """Extracts one prompt's rows from papers."""

    def __init__(
        self,
        prompt: Prompt,
        client: Client,
        *,
        tools: Sequence[Tool] = (),
        small_model: bool = False,
        chunk_chars: int | None = None,
    ) -> None:
        self._client = client
        self._tools = tools
        self._fields = prompt.fields
        self._merges = prompt.rows == "one_per_paper"
        self._temperature = prompt.temperature
        self._chunk_chars = prompt.chunk_chars or chunk_chars or (small.CHUNK_CHARS if small_model else CHUNK_CHARS)
        # Code finds a row's line more surely than a small model cites it, but only by a value that the paper prints.
        can_find_line = not prompt.fields or any(field.is_sought for field in prompt.fields.values())
        self._cites = not small_model or not can_find_line
        lists = NameLists.of(prompt) if small_model else None
        self._system = (
            name_lists_system(prompt, lists) if lists else extraction_system(prompt, small_model, self._cites)
        )
        self._schema = name_lists_schema(lists) if lists else extraction_schema(prompt, self._cites)
        self._check = lists.read if lists else read_entities

    async def extract(self, paper: Paper) -> Extraction:
        """Return the rows in the order of the chunks and their answers, or raise `UnansweredError`."""
        source = Source(paper)
        chunks = make_chunks(source, self._chunk_chars)
        answered = await ask_all(partial(self._ask, paper.id, source), chunks, "part")
        rows, answers = [], []
        for chunk, body, answer in chain.from_iterable(answered):
            answers.append(answer)
            passage = Passage(source, chunk, body)
            for entity in answer.value:
                row = verify(entity, self._fields, passage, cites=self._cites, is_partial=self._merges)
                row.from_cache, row.cached_at, row.key = answer.from_cache, answer.cached_at, answer.key
                rows.append(row)
        rows = merge(rows, self._fields) if self._merges else distinct(rows)
        return Extraction([row for row in rows if not row.problem], [row for row in rows if row.problem], answers)

    async def _ask(self, paper: str, lines: Lines, chunk: Chunk) -> list[tuple[Chunk, str, Answer]]:
        body = numbered(chunk.texts) if self._cites else "\n".join(chunk.texts)
        request = Request(
            body,
            self._system,
            self._schema,
            json=self._schema is None,
            temperature=self._temperature,
            tools=self._tools,
            check=self._check,
            splittable=chunk.can_split(),
            stage="extraction",
            paper=paper,
        )
        try:
            return [(chunk, body, await ask(self._client, request))]
        except TooLongError:
            left, right = halves(lines, chunk)
        try:
            answered = await self._ask(paper, lines, left)
        except AtFloorError:
            raise  # No size will do, so the other half would only fail at a price.
        except UnansweredError:
            await self._ask(paper, lines, right)
            raise
        return answered + await self._ask(paper, lines, right)
