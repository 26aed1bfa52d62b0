"""A client that gathers requests into batches, and answers each one when it is asked again."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson

from .batch_api import BatchApi, Submission
from .budget import OUTPUT_LIMITS, Reservation
from .chat import read_reply, read_usage
from .client import Answer, Client, Request, Wrapper
from .errors import DeferredError, UnansweredError
from .failures import read_failure
from .http import HttpClient
from .metering import Meter, token_limit

logger = logging.getLogger("sci_etl")

MAX_LINES = 50_000
VERDICT_LIMIT = 1024
MAX_BYTES = 190 * 10**6


@dataclass(slots=True)
class _Reply:
    status: int
    body: Any
    used: bool = False


class BatchClient(Wrapper):
    """With `live`, it only uses what an earlier run's batches hold, and sends the rest to that client."""

    def __init__(self, http: HttpClient, meter: Meter, journal: Path, variant: str, live: Client | None) -> None:
        super().__init__(http)
        self._http, self._meter, self._variant, self._live = http, meter, variant, live
        self._api = BatchApi(http, journal)
        self._spool = tempfile.TemporaryFile(dir=journal.parent)  # noqa: SIM115
        self._gathered: dict[str, int] = {}
        self._reserved: dict[str, Reservation] = {}
        self._replies = {name: _Reply(200, body) for name, body in self._api.unused.items()}
        self._failures: dict[str, str] = {}
        self._most_lines = MAX_LINES

    async def complete(self, request: Request) -> Answer:
        body = self._http.build_body(request)
        name = sha256(orjson.dumps([body, self._variant, request.variant], option=orjson.OPT_SORT_KEYS)).hexdigest()
        if reply := self._replies.get(name):
            return self._read(request, body, reply)
        if self._live:
            return await self._live.complete(request)
        if name in self._failures:
            raise UnansweredError(self._failures[name])
        if name not in self._gathered:
            self._gather(request, name)
        raise DeferredError("waiting for a batch")

    async def collect_earlier(self) -> None:
        """Wait for the batches that an earlier run left, so that nothing in them is paid for again."""
        if self._api.submissions:
            logger.info("Collecting the batches that an earlier run submitted.")
        for submission in self._api.submissions:
            await self._collect(submission)
        self._failures.clear()

    async def exchange(self) -> bool:
        """Submit what was gathered, and wait for it. Return whether there was anything."""
        if not self._gathered:
            return False
        logger.info("Submitting %s requests as a batch. It may take a day; Ctrl-C loses nothing.", len(self._gathered))
        if self._meter.budget.reached:
            logger.info("%s leaves room for no more in this round.", self._meter.budget.reached)
        submitted = []
        for names, lines in self._files():
            submitted.append((names, await self._api.submit(lines)))
            if self._most_lines < MAX_LINES:
                # The account's queue is small, so one batch goes at a time.
                await self._settle(*submitted.pop())
        for names, submission in submitted:
            await self._settle(names, submission)
        self._gathered.clear()
        self._spool.seek(0)
        return True

    def finish(self, may_keep: Callable[[str], bool]) -> None:
        """Forget the batches, and keep those of their replies that this run had no use for."""
        unused = {name: reply.body for name, reply in self._replies.items() if reply.status == 200 and not reply.used}
        self._api.close({name: body for name, body in unused.items() if may_keep(_text_of(body))})

    async def aclose(self) -> None:
        self._spool.close()

    def _gather(self, request: Request, name: str) -> None:
        budget = self._meter.budget
        # Money is tied up until the round ends, so a verdict's first try gets less room. Its repair gets it all.
        most = OUTPUT_LIMITS[0] if request.splittable or request.followups else VERDICT_LIMIT
        reservation = budget.try_reserve(
            request, self._meter.price, (min(most, token_limit(self, request)),), batch=True
        )
        if reservation is None:
            raise budget.out_of_money()
        body = self._http.build_body(replace(request, output_limit=reservation.output_limit))
        line = orjson.dumps({"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body})
        self._gathered[name] = self._spool.write(line + b"\n")
        self._reserved[name] = reservation

    def _files(self) -> Iterator[tuple[list[str], bytes]]:
        self._spool.seek(0)
        names: list[str] = []
        size = 0
        for name, length in self._gathered.items():
            if names and (len(names) >= self._most_lines or size + length > MAX_BYTES):
                yield names, self._spool.read(size)
                names, size = [], 0
            names.append(name)
            size += length
        yield names, self._spool.read(size)

    async def _settle(self, names: list[str], submission: Submission) -> None:
        batch = await self._collect(submission)
        errors = (batch.get("errors") or {}).get("data") or [{}]
        too_big = len(names) > 1 and any(error.get("code") == "token_limit_exceeded" for error in errors)
        if too_big:
            self._most_lines = min(self._most_lines, (len(names) + 1) // 2)
        else:
            self._meter.budget.usage.requests += len(names)
        cause = self._http.endpoint.scrub(errors[0].get("message") or "no answer came back")
        for name in names:
            reply = self._replies.get(name)
            cost = self._meter.cost_of(read_usage(reply.body), batch=True) if reply and reply.status == 200 else 0.0
            self._meter.budget.settle(self._reserved.pop(name), cost, sent=bool(reply) or not too_big)
            if not (reply or too_big):
                self._failures.setdefault(name, f"the batch ended as {batch.get('status')}: {cause}")

    async def _collect(self, submission: Submission) -> dict[str, Any]:
        batch = await self._api.wait(submission) or {}
        for line in await self._api.lines(batch):
            if not isinstance(line, dict) or "custom_id" not in line:
                continue
            response = line.get("response") or {}
            # A 400 says how to ask instead: shorter, or without a setting.
            if (status := response.get("status_code")) in (200, 400) and isinstance(response.get("body"), dict):
                self._replies[line["custom_id"]] = _Reply(status, response.get("body"))
            else:
                failure = read_failure(self._http.endpoint, status or 500, {}, response.get("body") or line)
                self._failures[line["custom_id"]] = f"the batch gave no answer: {failure}"
        return batch

    def _read(self, request: Request, body: dict[str, Any], reply: _Reply) -> Answer:
        if reply.status != 200:
            raise read_failure(self._http.endpoint, reply.status, {}, reply.body)
        usage = read_usage(reply.body)
        if not reply.used:
            reply.used = True
            self._meter.bill(request, usage, batch=True)
        answer = self._http.read_answer(request, body, reply.body, {})
        answer.usage = usage
        return answer


def _text_of(body: Any) -> str:
    try:
        return read_reply(body).text
    except UnansweredError:
        return ""
