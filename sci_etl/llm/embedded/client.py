"""The client for a model that runs on this machine, with no account, key or server."""

from __future__ import annotations

import json
import math
import weakref
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sci_etl.llm.chat import build_messages, describe_tools, read_reply, read_usage
from sci_etl.llm.client import Answer, Request, ToolCall
from sci_etl.llm.errors import RejectedError, TooLongError, UnansweredError

from .weights import PINNED_NAME, digest_of

if TYPE_CHECKING:
    from .process import ModelProcess

PROMPT_TOKENS_PER_SECOND = 27
OUTPUT_TOKENS_PER_SECOND = 10
MIN_VERDICT_MASS = 0.5
"""The share of the first token's probability that yes and no must hold between them."""


def estimate_seconds(prompt_tokens: int, output_tokens: int) -> float:
    """The time on two cores. Count a stage's instructions once: they are not read again for each paper."""
    return prompt_tokens / PROMPT_TOKENS_PER_SECOND + output_tokens / OUTPUT_TOKENS_PER_SECOND


class EmbeddedClient:
    """Runs the pinned model, or the GGUF file `weights`. Nothing is fetched or loaded until the first request.

    `on_progress(label, done, total)` is called from a thread while the pinned model is fetched.
    """

    temperature = 0.0

    def __init__(
        self, weights: Path | None = None, *, on_progress: Callable[[str, int, int], None] | None = None
    ) -> None:
        self.options: Mapping[str, Any] = {"max_tokens": 1024, "seed": 0}
        self._weights = Path(weights).absolute() if weights else None
        self._on_progress = on_progress

    @cached_property
    def model(self) -> str:
        return f"embedded/sha256-{digest_of(self._weights)}" if self._weights else f"embedded/{PINNED_NAME}"

    async def complete(self, request: Request) -> Answer:
        reply = await self._process.ask(self._body(request))
        if error := reply.get("error"):
            kind = TooLongError if error.get("type") == "exceed_context_size_error" else UnansweredError
            raise kind(f"the embedded model could not answer: {error.get('message')}")
        if request.probability:
            return _read_probability(reply)
        answer = read_reply(reply)
        if request.tools and not answer.tool_calls:
            answer.tool_calls = _listed_calls(answer.text)
        return answer

    async def aclose(self) -> None:
        if "_process" in vars(self):
            self._process.close()

    @cached_property
    def _process(self) -> ModelProcess:
        from .process import ModelProcess

        process = ModelProcess(self._weights, self._on_progress)
        weakref.finalize(self, process.close)
        return process

    def _body(self, request: Request) -> dict[str, Any]:
        body = {
            **self.options,
            "temperature": self.temperature if request.temperature is None else request.temperature,
            **(request.options or {}),
            "messages": _messages(request),
            "stream": False,
        }
        if request.probability:
            body |= {"max_tokens": 1, "logprobs": True, "top_logprobs": 20}
        elif request.tools:  # A grammar would leave the model no way to call one.
            body["tools"] = describe_tools(request.tools)
        elif request.schema is not None or request.json:
            body["schema"] = dict(request.schema or {"type": "object"})
        return body


def _messages(request: Request) -> list[dict[str, Any]]:
    messages = build_messages(request)
    if messages[0]["role"] != "system":  # Chat templates would fill the gap with today's date.
        messages.insert(0, {"role": "system", "content": "You are a helpful assistant."})
    return [_as_plain_text(message) for message in messages]


def _as_plain_text(message: Mapping[str, Any]) -> dict[str, Any]:
    """A paper that prints `<|end_of_text|>` must not end its turn."""
    content = message.get("content")
    return {**message, "content": content.replace("<|", "< |") if isinstance(content, str) else content}


def _listed_calls(text: str) -> list[ToolCall]:
    """Granite calls tools by answering with a JSON list of them, which llama.cpp passes on as text."""
    try:
        return [
            ToolCall(f"call-{number}", call["name"], json.dumps(call["arguments"]))
            for number, call in enumerate(json.loads(text))
        ]
    except (ValueError, LookupError, TypeError):
        return []


def _read_probability(reply: Mapping[str, Any]) -> Answer:
    choice = reply["choices"][0]
    usage = read_usage(reply)
    mass = {"yes": 0.0, "no": 0.0}
    for position in (choice.get("logprobs") or {}).get("content", [])[:1]:
        for candidate in position["top_logprobs"]:
            if (word := candidate["token"].strip().lower()) in mass:
                mass[word] += math.exp(candidate["logprob"])
    if sum(mass.values()) < MIN_VERDICT_MASS:
        rejection = RejectedError("the answer must begin with Yes or No", choice["message"].get("content") or "")
        rejection.usage = usage
        raise rejection
    return Answer(json.dumps({"probability": round(mass["yes"] / sum(mass.values()), 6)}), usage)
