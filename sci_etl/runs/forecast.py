"""What a dry run would have asked, and what that would cost."""

from sci_etl.llm.client import Answer, Client, Request, Usage, Wrapper
from sci_etl.llm.errors import NotAskedError
from sci_etl.llm.metering import estimate_input_tokens

from .models import Model

VERDICT_TOKENS = 60
LEAST_ENTITY_TOKENS = 150
INPUT_TOKENS_PER_ENTITY_TOKEN = 15


def estimate_usage(request: Request) -> Usage:
    inputs = estimate_input_tokens(request)
    if request.stage == "extraction":
        return Usage(1, inputs, max(LEAST_ENTITY_TOKENS, inputs // INPUT_TOKENS_PER_ENTITY_TOKEN))
    return Usage(1, inputs, 1 if request.probability else VERDICT_TOKENS)


class Forecast:
    def __init__(self, *, batch: bool) -> None:
        self.usage = Usage()
        self.certain = Usage()
        """The part that does not depend on verdicts still to come."""
        self.looks_ahead = False
        self.guessed: set[str] = set()
        """The papers whose second screen was answered with a guess."""
        self._batch = batch
        self._seen: set[int] = set()

    def look_ahead(self) -> None:
        self.certain, self.looks_ahead = self.usage, True

    def client(self, model: Model) -> Client:
        return _Recorder(model, self)

    def add(self, model: Model, request: Request) -> None:
        if (identity := hash((request.system, request.prompt, request.variant))) not in self._seen:
            self._seen.add(identity)
            usage = estimate_usage(request)
            if model.price:
                usage.cost = model.price.cost(usage.input_tokens, usage.output_tokens, batch=self._batch)
            self.usage += usage


class _Recorder(Wrapper):
    def __init__(self, model: Model, forecast: Forecast) -> None:
        super().__init__(model.client)
        self._model, self._forecast = model, forecast

    async def complete(self, request: Request) -> Answer:
        self._forecast.add(self._model, request)
        if self._forecast.looks_ahead and request.stage == "eligibility":
            # A no takes the screen through every chunk.
            self._forecast.guessed.add(request.paper)
            return Answer('{"probability": 0}' if request.probability else '{"reason": "", "relevant": false}')
        raise NotAskedError("not asked in a dry run")
