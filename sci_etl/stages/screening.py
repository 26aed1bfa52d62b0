"""The two screens: relevance by title and abstract, eligibility by full text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sci_etl.llm.client import Answer, Client, Request
from sci_etl.llm.errors import TooLongError, UnansweredError
from sci_etl.papers.paper import Paper

from . import small_model as small
from .answers import read_probability, read_verdict
from .asking import ask, ask_all, raise_for_part
from .chunks import CHUNK_CHARS, Chunk, Lines, halves, make_chunks
from .findings import Verdict
from .wording import VERDICT_SCHEMA, screening_system

if TYPE_CHECKING:
    from sci_etl.llm.tools import Tool

    from .prompts import Prompt

OPENING_CHARS = 2000
"""How much of a paper stands in for an abstract that is not marked."""
LONG_ABSTRACT_CHARS = 6000
"""A shorter abstract is never split: if it does not fit, the prompt is to blame."""
VOTE_TEMPERATURE = 0.7


class Screen:
    """Judges papers against one prompt."""

    def __init__(
        self,
        prompt: Prompt,
        client: Client,
        *,
        stage: str = "relevance",
        tools: Sequence[Tool] = (),
        small_model: bool = False,
        chunk_chars: int | None = None,
    ) -> None:
        self._client = client
        self._stage = stage
        self._tools = tools
        self._is_small = small_model
        self._temperature = prompt.temperature
        self._threshold = small.THRESHOLD if prompt.threshold is None else prompt.threshold
        self._chunk_chars = prompt.chunk_chars or chunk_chars or (small.CHUNK_CHARS if small_model else CHUNK_CHARS)
        self._systems = [screening_system(prompt, stage, vote + 1, small_model) for vote in range(prompt.votes)]

    async def judge(self, paper: Paper) -> Verdict:
        """Return the verdict, or raise `UnansweredError`. There is no default verdict."""
        cast = self._vote_on_full_text if self._stage == "eligibility" else self._vote_on_abstract
        if len(self._systems) == 1:
            return await cast(paper, 0)
        votes = await ask_all(lambda vote: cast(paper, vote), range(len(self._systems)), "vote")
        ayes = [vote for vote in votes if vote.relevant]
        flags = [f"votes disagree: {len(ayes)} of {len(votes)} include"] if 0 < len(ayes) < len(votes) else []
        return Verdict(bool(ayes), (ayes or votes)[0].reason, [each for vote in votes for each in vote.answers], flags)

    async def _vote_on_abstract(self, paper: Paper, vote: int) -> Verdict:
        title = f"Title: {paper.title}\n" if paper.title else ""
        is_title_alone = not paper.abstract and (paper.read == "title" or paper.text in ("", paper.title))
        if paper.abstract:
            text = f"{title}Abstract: {paper.abstract}"
        elif not (text := title.strip() if is_title_alone and title else paper.text[:OPENING_CHARS]):
            raise UnansweredError("It has no title, abstract or text to screen.")
        try:
            request = self._request(paper, text, vote, len(text) > LONG_ABSTRACT_CHARS)
            verdict = self._verdict(await ask(self._client, request))
        except TooLongError:
            lines = Lines(Paper(text=text))
            verdict = await self._first_yes(paper, lines, halves(lines, make_chunks(lines, len(text))[0]), vote)
        if is_title_alone:
            verdict.reason = f"Screened on the title alone, as there is no abstract. {verdict.reason}"
        return verdict

    async def _vote_on_full_text(self, paper: Paper, vote: int) -> Verdict:
        lines = Lines(paper)
        if not (chunks := make_chunks(lines, self._chunk_chars)):
            raise UnansweredError("It has no text to screen.")
        return await self._first_yes(paper, lines, chunks, vote, names_parts=True)

    async def _first_yes(
        self, paper: Paper, lines: Lines, chunks: Sequence[Chunk], vote: int, *, names_parts: bool = False
    ) -> Verdict:
        verdicts = []
        for number, chunk in enumerate(chunks, 1):
            try:
                verdicts.append(await self._vote_on_chunk(paper, lines, chunk, vote))
            except UnansweredError as error:
                raise_for_part(error, "part", number, len(chunks) if names_parts else 1)
            if verdicts[-1].relevant:
                break
        answers = [answer for verdict in verdicts for answer in verdict.answers]
        if self._is_small:
            decisive = self._verdict(max(answers, key=lambda answer: answer.value))
        else:
            decisive = verdicts[-1] if verdicts[-1].relevant else verdicts[0]
        return Verdict(decisive.relevant, decisive.reason, answers)

    async def _vote_on_chunk(self, paper: Paper, lines: Lines, chunk: Chunk, vote: int) -> Verdict:
        try:
            request = self._request(paper, "\n".join(chunk.texts), vote, chunk.can_split())
            return self._verdict(await ask(self._client, request))
        except TooLongError:
            return await self._first_yes(paper, lines, halves(lines, chunk), vote)

    def _request(self, paper: Paper, text: str, vote: int, splittable: bool) -> Request:
        is_small = self._is_small
        return Request(
            small.screening_prompt(text) if is_small else text,
            self._systems[vote],
            None if is_small else VERDICT_SCHEMA,
            probability=is_small,
            temperature=max(self._temperature or 0, VOTE_TEMPERATURE) if vote else self._temperature,
            tools=() if is_small else self._tools,
            variant=f"vote-{vote + 1}" if vote else "",
            check=read_probability if is_small else read_verdict,
            splittable=splittable,
            stage=self._stage,
            paper=paper.id,
        )

    def _verdict(self, answer: Answer) -> Verdict:
        if not self._is_small:
            relevant, reason = answer.value
            return Verdict(relevant, reason, (answer,))
        relevant = answer.value >= self._threshold
        side = "at or above" if relevant else "under"
        reason = f"The probability of relevance is {answer.value:.3g}, {side} the threshold of {self._threshold:g}."
        return Verdict(relevant, reason, (answer,))
