"""Asking again in a form that the endpoint takes."""

import asyncio
import logging
import re
from contextvars import ContextVar
from dataclasses import replace

from .client import Answer, Client, Request, Wrapper
from .errors import EndpointError, RefusedError
from .http import Dialect, HttpClient

logger = logging.getLogger("sci_etl")

REFUSALS_BEFORE_STOPPING = 10
_meant: ContextVar[Dialect] = ContextVar("meant")
"""The dialect under which the request in hand joined the queue."""


class Withdrawing(Wrapper):
    """Goes below the queue, and hands a request back unsent if the dialect has changed while it waited there."""

    def __init__(self, inner: Client, http: HttpClient) -> None:
        super().__init__(inner)
        self._http = http

    async def complete(self, request: Request) -> Answer:
        if _meant.get() is not self._http.dialect:
            raise RefusedError("the dialect has changed")
        return await self.inner.complete(request)


class Adapting(Wrapper):
    """Narrows `http.dialect` when the endpoint refuses a setting, and keeps it so for later requests."""

    def __init__(self, inner: Client, http: HttpClient) -> None:
        super().__init__(inner)
        self._http = http
        self._trial = asyncio.Lock()
        self._on_trial = False
        self._refusals: int | None = 0

    async def complete(self, request: Request) -> Answer:
        while True:
            if self._on_trial:
                # One request tries a new dialect while the others wait, or each would be refused in turn.
                async with self._trial:
                    if self._on_trial and (answer := await self._attempt(request)):
                        return answer
            elif answer := await self._attempt(request):
                return answer

    async def _attempt(self, request: Request) -> Answer | None:
        _meant.set(dialect := self._http.dialect)
        try:
            return self._accepted(await self.inner.complete(request))
        except RefusedError as error:
            if self._http.dialect is not dialect:
                return None
            if narrower := _narrow(dialect, request, str(error)):
                logger.info("The endpoint refused a setting, so it is asked another way. It said: %s", error)
                self._http.dialect, self._on_trial = narrower, True
                return None
            self._count_refusal(error)
            raise
        finally:
            if self._http.dialect is dialect:
                self._on_trial = False

    def _accepted(self, answer: Answer) -> Answer:
        self._refusals = None
        return answer

    def _count_refusal(self, error: RefusedError) -> None:
        if self._refusals is not None:
            self._refusals += 1
            if self._refusals >= REFUSALS_BEFORE_STOPPING:
                raise EndpointError(f"The endpoint refuses every request ({error}). Check the model and its options.")


def _narrow(dialect: Dialect, request: Request, refusal: str) -> Dialect | None:
    def names(pattern: str) -> bool:
        return re.search(pattern, refusal, re.I) is not None

    # OpenRouter does not say which setting it can't route.
    unnamed = names("requested parameters")
    if dialect.takes_temperature and (names("temperature") or unnamed):
        return replace(dialect, takes_temperature=False)
    if not dialect.swapped_limit_field and names(dialect.limit_field):
        other = "max_tokens" if dialect.limit_field != "max_tokens" else "max_completion_tokens"
        return replace(dialect, limit_field=other, swapped_limit_field=True)
    if names(r"response.format|json|schema|structured|grammar") or unnamed:
        match dialect.answer_format(request):
            case "json_schema":
                return replace(dialect, with_schema=dialect.without_schema)
            case "json_object":
                return replace(
                    dialect, with_schema="text" if request.schema else dialect.with_schema, without_schema="text"
                )
    return None
