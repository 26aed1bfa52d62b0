"""Telling the user which model answers, and how long a slow one will take."""

import logging
from collections.abc import Callable, Sequence

from sci_etl.llm.client import Answer, Client, Request, Wrapper
from sci_etl.llm.metering import CHARS_PER_TOKEN
from sci_etl.pipeline import Job

from .models import Model
from .staging import Staging

logger = logging.getLogger("sci_etl")

SCREENED_CHARS = 1800
ENTITY_TOKENS_PER_INPUT_TOKEN = 0.4


def announce_models(staging: Staging) -> None:
    labels = {stage: model.label for stage, model in staging.models.items()}
    if len(set(labels.values())) > 1:
        logger.info("Models: %s", "; ".join(f"{label} for {stage}" for stage, label in labels.items()))
    else:
        remembered = staging.plan.model_is_remembered and staging.plan.stages["relevance"].model == staging.plan.model
        logger.info("Model: %s%s", labels["relevance"], ", the project's last" * remembered)


def _announce_wait(staging: Staging, jobs: Sequence[Job]) -> None:
    from sci_etl.llm.embedded.client import estimate_seconds

    screening = reading = 0.0
    for stage, wanted in staging.plan.stages.items():
        if not staging.models[stage].small:
            continue
        preamble = estimate_seconds(len(wanted.prompt.source) // CHARS_PER_TOKEN, 0)
        open_studies = [job.study for job in jobs if job.status == "pending"]
        if stage == "relevance":
            tokens = sum(min(study.lead.chars, SCREENED_CHARS) for study in open_studies) // CHARS_PER_TOKEN
            screening = preamble + wanted.prompt.votes * estimate_seconds(tokens, len(open_studies))
        else:
            tokens = sum(study.kept.chars for study in open_studies) // CHARS_PER_TOKEN
            written = int(tokens * ENTITY_TOKENS_PER_INPUT_TOKEN) if stage == "extraction" else 0
            reading += preamble + estimate_seconds(tokens, written)
    times = [f"about {_duration(screening)} to screen"] * bool(screening)
    times += [f"up to {_duration(reading)} to read the relevant papers"] * bool(reading)
    logger.info(
        "This model is small and slow. On two cores, expect %s, less for what is cached. "
        "For a stronger one, add --model PROVIDER/NAME, such as --model openai/gpt-6-luna.",
        " and ".join(times),
    )


class WaitNotice:
    """Announces the embedded model's wait once it has a first miss, and the size of every paper is known."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._jobs: Sequence[Job] | None = None
        self._missed = False

    def client(self, model: Model) -> Client:
        watched = model.small and not self._staging.plan.options.offline
        return _Watched(model.client, self._note_miss) if watched else model.client

    def papers_known(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs
        if self._missed:
            _announce_wait(self._staging, jobs)

    def _note_miss(self) -> None:
        if not self._missed and self._jobs is not None:
            _announce_wait(self._staging, self._jobs)
        self._missed = True


class _Watched(Wrapper):
    def __init__(self, inner: Client, callback: Callable[[], object]) -> None:
        super().__init__(inner)
        self._callback = callback

    async def complete(self, request: Request) -> Answer:
        self._callback()
        return await self.inner.complete(request)


def _duration(seconds: float) -> str:
    if seconds < 90 * 60:
        minutes = max(1, round(seconds / 60))
        return f"{minutes} minute{'s' * (minutes > 1)}"
    return f"{seconds / 3600:,.0f} hours"
