"""One request to an OpenAI-compatible endpoint."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from .chat import build_messages, describe_tools, read_reply, read_usage
from .client import DEFAULT_TIMEOUT_SECONDS, Answer, Request
from .endpoint import Endpoint
from .errors import TooLongError
from .failures import read_failure
from .providers import AnswerFormat

if TYPE_CHECKING:
    from .connection import Connection

_CONTENT = ("model", "messages", "tools", "response_format")


@dataclass(frozen=True)
class Dialect:
    """What an endpoint takes. It starts from the provider's line and narrows as the endpoint refuses things."""

    with_schema: AnswerFormat
    without_schema: AnswerFormat
    limit_field: str
    takes_temperature: bool = True
    swapped_limit_field: bool = False

    def answer_format(self, request: Request) -> AnswerFormat:
        if request.schema:
            return self.with_schema
        return self.without_schema if request.json else "text"


class HttpClient:
    def __init__(
        self,
        endpoint: Endpoint,
        *,
        temperature: float | None = None,
        options: Mapping[str, Any] | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        provider = endpoint.provider
        self.endpoint = endpoint
        self.model = endpoint.model
        self.base_url = endpoint.base_url
        self.temperature = provider.temperature if temperature is None else temperature
        self.options = options
        self.weights = ""
        self.dialect = Dialect(provider.with_schema, provider.without_schema, provider.limit_field)
        self._timeout = timeout

    @cached_property
    def connection(self) -> Connection:
        """Made on first use, so that a run of hits loads no HTTP library and needs no key."""
        from .connection import Connection

        return Connection(self.endpoint, self._timeout)

    async def complete(self, request: Request) -> Answer:
        from .connection import parse_json

        body = self.build_body(request)
        # orjson's buffer is several times the size of its text, and would be held until the reply.
        content = bytes(memoryview(orjson.dumps(body)))
        del body["messages"]
        response = await self.connection.send("POST", "/chat/completions", content=content)
        return self.read_answer(request, body, parse_json(response.content), response.headers)

    async def aclose(self) -> None:
        if connection := self.__dict__.pop("connection", None):
            await connection.aclose()

    def build_body(self, request: Request) -> dict[str, Any]:
        messages = build_messages(request)
        for message in messages[:2]:
            if not message["content"].isascii():
                # Without lone surrogates; and a copy, because orjson leaves a second encoding attached to a text.
                message["content"] = message["content"].encode(errors="ignore").decode()
        settings = {**self.endpoint.provider.extra_body, **(self.options or {}), **(request.options or {})}
        limits = [settings.pop("max_tokens", None), settings.pop("max_completion_tokens", None), request.output_limit]
        if limit := min(filter(None, limits), default=None):
            settings[self.dialect.limit_field] = limit
        temperature = self.temperature if request.temperature is None else request.temperature
        if temperature is not None and self.dialect.takes_temperature:
            settings["temperature"] = temperature
        body = {**settings, "model": self.model, "messages": messages}
        if request.tools:
            body["tools"] = describe_tools(request.tools)
        match self.dialect.answer_format(request):
            case "json_schema":
                schema = {"name": request.stage or "answer", "strict": True, "schema": request.schema}
                body["response_format"] = {"type": "json_schema", "json_schema": schema}
            case "json_object":
                body["response_format"] = {"type": "json_object"}
        return body

    def read_answer(self, request: Request, body: Mapping[str, Any], reply: Any, headers: Mapping[str, str]) -> Answer:
        if not isinstance(reply, dict) or reply.get("error") or not reply.get("choices"):
            raise read_failure(self.endpoint, 200, headers, reply)
        self._refuse_truncation(request, reply)
        answer = read_reply(reply)
        answer.text = self.endpoint.scrub(answer.text, shortest=12)
        answer.sent = {name: value for name, value in body.items() if name not in _CONTENT}
        answer.sent["response_format"] = body.get("response_format", {}).get("type", "text")
        return answer

    def _refuse_truncation(self, request: Request, reply: Mapping[str, Any]) -> None:
        """Ollama and LM Studio drop what does not fit their context, and answer as if they had read it."""
        usage = read_usage(reply)
        read, sent = usage.input_tokens, len(request.system) + len(request.prompt)
        is_ollama = self.endpoint.provider.name == "Ollama" or reply.get("system_fingerprint") == "fp_ollama"
        # No context is this small, so such a count from another server is a placeholder.
        if read <= (0 if is_ollama else 1000):
            return
        # Ollama keeps half of its context or all of it, and a context is nearly always a power of two.
        at_context_edge = is_ollama and any(-4 <= read - 2**power <= 8 for power in range(10, 19))
        # A word is at least one token.
        too_few = sent > 5 * read and read < 0.85 * (len(request.system.split()) + len(request.prompt.split()))
        if too_few or (at_context_edge and (request.splittable or sent > 5.5 * read)):
            error = TooLongError(
                f"the server read only {read:,} tokens of {sent:,} characters; "
                "raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or give the model a chat template"
            )
            error.usage = usage
            raise error
