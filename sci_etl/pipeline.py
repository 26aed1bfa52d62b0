"""Papers through the stages, with bounded work in flight."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from .llm.budget import STOPPED
from .llm.errors import EndpointError, NotAskedError, UnansweredError
from .papers.document import UnreadableError

if TYPE_CHECKING:
    from datetime import datetime

    from .llm.client import Answer
    from .papers.catalog import Entry, Study
    from .papers.paper import Paper
    from .results.decisions import Decision
    from .results.outcome import Status
    from .stages.extraction import Extractor
    from .stages.findings import Row, Verdict
    from .stages.screening import Screen


class Source(Protocol):
    def load(self, entry: Entry) -> Paper: ...
    def load_front(self, entry: Entry) -> Paper: ...


@dataclass
class Stages:
    relevance: Screen
    eligibility: Screen | None = None
    extraction: Extractor | None = None


@dataclass(slots=True)
class Job:
    """One study on its way through the stages. It holds none of the paper's text."""

    study: Study
    decision: Decision | None = None
    stage: str = "relevance"
    status: Status = "pending"
    reason: str = ""
    problem: str = STOPPED
    """Why it is pending."""
    held_back: bool = False
    """It is pending because a request was not sent."""
    read: str = ""
    flags: Sequence[str] = ()
    rows: Sequence[Row] = ()
    unverified: Sequence[Row] = ()
    from_cache: bool = True
    withheld: bool = False
    first_answer: datetime | None = None
    last_answer: datetime | None = None

    def note_answers(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self.from_cache &= answer.from_cache
            self.withheld |= bool(answer.withheld)
            if when := answer.cached_at:
                self.first_answer = min(when, self.first_answer or when)
                self.last_answer = max(when, self.last_answer or when)


def workers_for(concurrency: int) -> int:
    """More papers than requests, so that the endpoint is full to the last round; but each holds its text."""
    return max(concurrency + concurrency // 16, min(3 * concurrency, 192))


class Pipeline:
    def __init__(
        self, stages: Stages, source: Source, workers: int, prepare: Callable[[Paper], Paper] | None = None
    ) -> None:
        self._stages, self._source, self._workers, self._prepare = stages, source, workers, prepare
        self.finished = 0
        self.error: EndpointError | None = None
        self.failed = asyncio.Event()

    async def run(self, jobs: AsyncIterator[Job] | Iterable[Job]) -> None:
        """Take each job as far as it goes. A job that is run again goes on from the stage where it stopped."""
        queue: asyncio.Queue[Job | None] = asyncio.Queue()
        waiting: list[Job] = []
        workers = [asyncio.create_task(self._work(queue, waiting)) for _ in range(self._workers)]
        tasks = [asyncio.create_task(self._feed(jobs, queue, waiting)), *workers]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def run_again(self, jobs: Sequence[Job]) -> None:
        self.finished -= len(jobs)
        await self.run(jobs)

    async def _feed(
        self, jobs: AsyncIterator[Job] | Iterable[Job], queue: asyncio.Queue[Job | None], waiting: list[Job]
    ) -> None:
        if isinstance(jobs, AsyncIterator):
            async for job in jobs:
                queue.put_nowait(job)
            jobs = waiting
        for item in (*jobs, *[None] * self._workers):
            queue.put_nowait(item)

    async def _work(self, queue: asyncio.Queue[Job | None], waiting: list[Job]) -> None:
        while job := await queue.get():
            job.held_back = False
            try:
                if job.stage == "relevance":
                    await self._screen(job)
                if job.status == "pending" and not job.study.final:
                    # A fuller version may yet be read.
                    waiting.append(job)
                    continue
                await self._read_in_full(job)
            except UnansweredError as error:
                job.problem, job.held_back = f"{job.stage}: {error}", isinstance(error, NotAskedError)
                # Its frames hold the paper's text, in a cycle that would wait for the collector.
                error.__traceback__ = None
            except UnreadableError as error:
                job.problem = str(error)
            except EndpointError as error:
                self.error = self.error or error
                self.failed.set()
            self.finished += 1
            # A run of hits never waits, and must still let replies and Ctrl-C in.
            await asyncio.sleep(0)

    async def _screen(self, job: Job) -> None:
        if decision := job.decision:
            job.reason = decision.reason
            job.status, job.stage = ("pending", "extraction") if decision.include else ("excluded", "decision")
            return
        lead = job.study.lead
        paper = self._prepare(self._source.load(lead)) if self._prepare else self._source.load_front(lead)
        verdict = await self._stages.relevance.judge(paper)
        job.read = "title" if lead.read == "title" else "abstract"
        _apply(job, verdict, next_stage="eligibility")

    async def _read_in_full(self, job: Job) -> None:
        if job.status != "pending":
            return
        stages, kept = self._stages, job.study.kept
        second_screen = stages.eligibility if job.stage == "eligibility" and kept.read == "full_text" else None
        if second_screen or stages.extraction:
            paper = self._source.load(kept)
            paper = self._prepare(paper) if self._prepare else paper
        if second_screen:
            verdict = await second_screen.judge(paper)
            job.read = kept.read
            _apply(job, verdict, next_stage="extraction")
        if stages.extraction and job.status == "pending":
            job.stage = "extraction"
            found = await stages.extraction.extract(paper)
            job.rows, job.unverified, job.read = found.rows, found.unverified, kept.read
            job.note_answers(found.answers)
        if job.status == "pending":
            job.status = "included"


def _apply(job: Job, verdict: Verdict, next_stage: str) -> None:
    job.note_answers(verdict.answers)
    job.reason = verdict.reason
    if verdict.flags:
        job.flags = (*job.flags, *verdict.flags)
    if verdict.relevant:
        job.stage = next_stage
    else:
        job.status = "excluded"
