"""The chat-completions wire format: messages out, an answer back."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .client import Answer, Request, ToolCall, Usage
from .errors import CutOffError, RejectedError, TransientError, UnansweredError

if TYPE_CHECKING:
    from .tools import Tool

_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")
_CUT_OFF = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_FILTERED = ("content_filter", "refusal", "safety", "recitation")
_FINISHED = ("stop", "tool_calls", "end_turn", "stop_sequence", "eos", "eos_token")


def writable(text: str) -> str:
    """Drop NUL and lone surrogates, which can't be sent or stored."""
    return _UNWRITABLE.sub("", text)


def build_messages(request: Request) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": request.system}] if request.system else []
    return [*system, {"role": "user", "content": request.prompt}, *map(dict, request.followups)]


def describe_tools(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        }
        for tool in sorted(tools, key=lambda tool: tool.name)
    ]


def read_usage(body: Mapping[str, Any]) -> Usage:
    reported = body.get("usage")
    if not isinstance(reported, dict):
        return Usage(requests=1)
    prompt, completion, total = (
        _count(reported.get(name)) for name in ("prompt_tokens", "completion_tokens", "total_tokens")
    )
    cost = reported.get("cost")
    details = reported.get("prompt_tokens_details")
    cached = _count(
        details.get("cached_tokens") if isinstance(details, dict) else reported.get("prompt_cache_hit_tokens")
    )
    # Gemini counts thinking in the total alone, and bills it as output.
    return Usage(1, prompt, max(completion, total - prompt), cost if isinstance(cost, int | float) else None, cached)


def read_reply(body: Mapping[str, Any]) -> Answer:
    """Return the answer in a successful reply. An error that is raised carries the usage."""
    usage = read_usage(body)
    try:
        answer = _read_choice(body["choices"][0])
    except (LookupError, TypeError, AttributeError):
        raise TransientError("the server's reply holds no answer") from None
    except UnansweredError as error:
        error.usage = usage
        raise
    answer.usage = usage
    return answer


def _read_choice(choice: Mapping[str, Any]) -> Answer:
    finish = str(choice.get("finish_reason") or "stop").lower()
    if finish.startswith(_FILTERED):
        raise RejectedError("the provider's content filter blocked the answer")
    if finish in _CUT_OFF:
        raise CutOffError("the answer was cut off at the token limit")
    if finish not in _FINISHED or choice.get("error"):
        raise TransientError("the server broke off the answer")
    message = choice["message"]
    if message.get("refusal"):
        raise RejectedError("the model refused to answer")
    calls = [
        ToolCall(str(call.get("id", "")), call["function"]["name"], call["function"].get("arguments") or "{}")
        for call in message.get("tool_calls") or ()
    ]
    text = writable(_text_of(message))
    if not calls and not text.strip():
        raise RejectedError("the answer was empty")
    return Answer(text, tool_calls=calls)


def _text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    if content:
        return str(content)
    # LM Studio can file a schema-bound answer under reasoning. Reasoning in prose is never an answer.
    reasoning = str(message.get("reasoning_content") or "").strip()
    return reasoning if reasoning.startswith("{") and reasoning.endswith("}") else ""


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 < value < 2**31 else 0
