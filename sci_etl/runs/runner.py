"""One whole run: papers in, results out."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import replace

from sci_etl.cache.backends.base import Backend
from sci_etl.cache.sensitive import find_sensitive
from sci_etl.cache.store import Store
from sci_etl.llm.client import Client
from sci_etl.llm.errors import EndpointError
from sci_etl.pipeline import Job
from sci_etl.project import Project
from sci_etl.results.writer import write_results

from .options import Options
from .outcomes import gather_outcomes
from .progress import Progress
from .session import Session
from .summary import RunResult, summarise

GRACE_SECONDS = 2.0
"""After an error that stops the run: how long cached answers may go on filling the table."""


async def execute(
    project: Project, options: Options, progress: Progress, client: Client | None = None, backend: Backend | None = None
) -> RunResult:
    """Run, and write the results. If the run is cancelled or stopped, they are written before that is raised."""
    async with AsyncExitStack() as exits:
        session = Session(project, options, exits, client, backend)
        await session.start(progress)
        try:
            await _work_until_stopped(session)
        except asyncio.CancelledError:
            progress.result = _finish(session, interrupted=True)
            raise
        result = progress.result = _finish(session, interrupted=False)
        if not options.dry_run:
            result.failed_hooks = await session.hooks.run_after(result.papers)
    if result.error:
        raise result.error
    return result


async def _work_until_stopped(session: Session) -> None:
    work, stop = asyncio.create_task(_work(session)), asyncio.create_task(_wind_down(session))
    try:
        await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stop.cancel()
        await asyncio.wait([work, stop])
    try:
        if not work.cancelled():
            work.result()
    except EndpointError as error:
        session.pipeline.error = error


async def _wind_down(session: Session) -> None:
    await session.pipeline.failed.wait()
    session.budget.stop()
    await asyncio.sleep(GRACE_SECONDS)
    # Requests that are out will be billed, so their answers are waited for.
    await session.budget.idle()


async def _work(session: Session) -> None:
    pipeline, batches = session.pipeline, session.models.batches
    for batch in batches:
        await batch.collect_earlier()
    if session.on_cluster:
        from .cluster import Cluster

        jobs = [job async for job in _read_jobs(session)]
        if batches:
            # The workers know nothing of batches, so what these hold goes into the cache first.
            session.budget.stop()
            await pipeline.run(jobs)
            jobs = [job for job in jobs if job.held_back]
            pipeline.finished -= len(jobs)
        await Cluster(session).run(jobs)
    else:
        await pipeline.run(_read_jobs(session))
    while not pipeline.error and any([await batch.exchange() for batch in batches]):
        session.budget.reached = ""
        await pipeline.run_again([job for job in session.jobs if job.held_back])
    if session.plan.options.dry_run:
        await _look_ahead(session)
    elif not (pipeline.error or (session.store and session.store.unsaved)):
        for batch in batches:
            batch.finish(may_keep=lambda text: bool(text) and not find_sensitive(text))


async def _read_jobs(session: Session) -> AsyncIterator[Job]:
    decisions, jobs = session.decisions, session.jobs
    async for study in session.catalog.studies():
        jobs.append(job := Job(study))
        # A decision may name any version of a study, so with decisions no job starts until all are known.
        if not decisions:
            yield job
    session.all_read = True
    session.wait_notice.papers_known(jobs)
    if decisions:
        versions = [[job.study.kept, *job.study.duplicates] for job in jobs]
        decisions.survey(versions)
        for job, of_study in zip(jobs, versions, strict=True):
            job.decision = decisions.find(of_study)
        session.on_unreadable = {each.id: decisions.find_unreadable(each.id) for each in session.catalog.unreadable}
        for job in jobs:
            yield job


async def _look_ahead(session: Session) -> None:
    """Add to the forecast what would be asked if every paper that is still undecided went the longest way."""
    forecast = session.forecast
    forecast.look_ahead()
    pipeline = session.make_pipeline(session.store and Store(session.store.backend, read_only=True))
    undecided = [
        replace(job, stage="eligibility") for job in session.jobs if job.held_back and job.stage != "extraction"
    ]
    await pipeline.run(undecided)
    guessed = (job for job in undecided if job.study.kept.id in forecast.guessed)
    await pipeline.run([replace(job, stage="extraction", status="pending") for job in guessed])


def _finish(session: Session, *, interrupted: bool) -> RunResult:
    if session.store:
        session.store.finish()
    second_screen = "eligibility" in session.plan.stages
    outcomes = gather_outcomes(
        session.jobs, session.catalog, session.on_unreadable, second_screen=second_screen, all_read=session.all_read
    )
    summary = summarise(session, outcomes)
    result = RunResult(summary, outcomes, error=session.pipeline.error, interrupted=interrupted)
    if session.plan.options.dry_run:
        return result
    pending = summary["papers"]["pending"]
    session.history.save(complete=not (summary["partial"] or pending))
    session.decisions.remember()
    _write(session, result)
    if session.is_recorded and not interrupted:
        answered = any(job.read for job in session.jobs)
        session.last_run.end("pending" if pending else "done", model_worked=answered or not result.error)
    return result


def _write(session: Session, result: RunResult) -> None:
    entries = {job.study.kept.id: job.study for job in session.jobs if job.status == "included"}
    written = write_results(
        session.plan.out,
        result.papers,
        {**result.summary, "decisions": session.decisions.as_rows()},
        fields=list(result.summary["fields"]),
        # A database record, where there is one, has the better citation.
        citations=lambda outcome: session.catalog.citation(entries[outcome.paper].lead),
    )
    result.out, result.kept_previous = session.plan.out if written.written else None, written.kept_previous
