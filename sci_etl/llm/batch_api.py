"""OpenAI's Batch API, with a journal that lets a killed run find its batches again."""

import asyncio
import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import orjson

from sci_etl.errors import UsageError
from sci_etl.files import write_atomically

from .connection import parse_json
from .errors import EndpointError, TransientError, UnansweredError
from .http import HttpClient
from .retries import backoff

logger = logging.getLogger("sci_etl")

FINAL_STATES = ("completed", "failed", "expired", "cancelled")
ATTEMPTS = 8
SUBMIT_ATTEMPTS = 3
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.2, 60.0


@dataclass
class Submission:
    file: str
    batch: str = ""
    """Empty until the server's reply to the submission is recorded."""


class BatchApi:
    def __init__(self, http: HttpClient, journal: Path) -> None:
        self._http, self._journal = http, journal
        try:
            saved = json.loads(journal.read_bytes()) if journal.exists() else {"submissions": [], "unused": {}}
            self.submissions = [Submission(**item) for item in saved["submissions"]]
            self.unused: dict[str, Any] = saved["unused"]
        except (ValueError, TypeError, LookupError):
            raise UsageError(
                f"{journal} is damaged, so batches that were paid for can't be found. Delete it to ask again."
            ) from None

    async def submit(self, lines: bytes) -> Submission:
        upload: dict[str, Any] = {
            "data": {"purpose": "batch"},
            "files": {"file": ("sci-etl.jsonl", lines, "application/jsonl")},
        }
        submission = Submission((await self._call("POST", "/files", **upload))["id"])
        # Recorded first: the batch can be found by its file, whenever the process dies.
        self.submissions.append(submission)
        self._save()
        order = {"input_file_id": submission.file, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        for attempt in range(1, SUBMIT_ATTEMPTS + 1):
            try:
                submission.batch = (await self._call("POST", "/batches", 1, content=orjson.dumps(order)))["id"]
            except EndpointError as error:
                if not isinstance(error.__cause__, TransientError) or attempt == SUBMIT_ATTEMPTS:
                    raise
                await asyncio.sleep(backoff(attempt + 1, error.__cause__))
                submission.batch = await self._find(submission.file)
            if submission.batch:
                break
        self._save()
        return submission

    async def wait(self, submission: Submission) -> dict[str, Any] | None:
        """Return the finished batch, or None if it was never made."""
        submission.batch = submission.batch or await self._find(submission.file)
        delay, shown = FIRST_POLL_SECONDS, None
        while submission.batch:
            batch: dict[str, Any] = await self._call("GET", f"/batches/{submission.batch}")
            counts = batch.get("request_counts") or {}
            if (state := (batch["status"], counts.get("completed") or 0, counts.get("total") or "?")) != shown:
                logger.info("Batch %s: %s, %s of %s answered.", submission.batch, *state)
            if batch["status"] in FINAL_STATES:
                return batch
            await asyncio.sleep(delay)
            delay, shown = min(delay * 1.3, LONGEST_POLL_SECONDS), state
        return None

    async def lines(self, batch: dict[str, Any]) -> Iterator[Any]:
        """Expired and cancelled batches hold answers that were billed, too."""
        files = filter(None, (batch.get("error_file_id"), batch.get("output_file_id")))
        contents = [await self._fetch("GET", f"/files/{file}/content") for file in files]
        return (parse_json(line) for content in contents for line in content.splitlines())

    def close(self, unused: dict[str, Any]) -> None:
        """Drop the submissions from the journal. `unused` are paid replies that a later run may want."""
        self.submissions, self.unused = [], unused
        if unused:
            self._save()
        else:
            self._journal.unlink(missing_ok=True)

    async def _find(self, file: str) -> str:
        query: dict[str, Any] = {"limit": 100}
        while True:
            page = await self._call("GET", "/batches", params=query)
            if found := next((batch["id"] for batch in page["data"] if batch.get("input_file_id") == file), None):
                return str(found)
            if not (page.get("has_more") and page["data"]):
                return ""
            query["after"] = page["data"][-1]["id"]

    async def _call(self, method: str, path: str, attempts: int = ATTEMPTS, **arguments: Any) -> Any:
        reply = parse_json(await self._fetch(method, path, attempts, **arguments))
        if not isinstance(reply, dict) or not reply.keys() & {"id", "data"}:
            raise self._failure("its reply is not in OpenAI's format")
        return reply

    async def _fetch(self, method: str, path: str, attempts: int = ATTEMPTS, **arguments: Any) -> bytes:
        attempt = 0
        while True:
            attempt += 1
            try:
                return (await self._http.connection.send(method, path, **arguments)).content
            except UnansweredError as error:
                if not isinstance(error, TransientError) or attempt == attempts:
                    raise self._failure(str(error)) from error
                await asyncio.sleep(backoff(attempt, error))
            except EndpointError as error:
                raise self._failure(str(error)) from error

    def _failure(self, cause: str) -> EndpointError:
        hint = f" Open batches are listed in {self._journal}; delete it to give them up." if self.submissions else ""
        return EndpointError(f"The Batch API at {self._http.base_url} failed: {cause.rstrip('.')}.{hint}")

    def _save(self) -> None:
        saved = {"submissions": [asdict(item) for item in self.submissions], "unused": self.unused}
        write_atomically(self._journal, json.dumps(saved).encode(), sync=True)
