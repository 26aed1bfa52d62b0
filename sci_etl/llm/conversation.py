"""One turn with a model: its tool calls, the check of its answer, and one repair."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .chat import writable
from .client import Answer, Request, ToolCall, Usage, Wrapper
from .errors import CutOffError, RejectedError, UnansweredError

MAX_TOOL_ROUNDS = 8


class Conversation(Wrapper):
    """Runs the tools that the model calls, and asks once more when an answer fails `Request.check`."""

    async def complete(self, request: Request) -> Answer:
        turn = _Turn(request)
        try:
            while True:
                if answer := await self._step(turn):
                    return answer
        except UnansweredError as error:
            error.rejected = turn.rejected
            raise

    async def _step(self, turn: "_Turn") -> Answer | None:
        text = ""
        try:
            answer = await self.inner.complete(turn.request)
            turn.usage += answer.usage
            turn.changed_by += answer.changed_by or ()
            if answer.tool_calls:
                await turn.run_tools(answer)
                return None
            text = answer.text
            if turn.request.check:
                answer.value = turn.request.check(text)
        except (RejectedError, CutOffError) as error:
            if isinstance(error, CutOffError) and turn.request.splittable:
                raise
            turn.usage += error.usage or Usage()
            turn.reject(str(error), text)
            return None
        answer.usage, answer.changed_by, answer.rejected = turn.usage, turn.changed_by, turn.rejected
        return answer


class _Turn:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.usage = Usage()
        self.changed_by: list[str] = []
        self.rejected: list[tuple[str, str]] = []
        self._rounds = 0

    def reject(self, reason: str, text: str) -> None:
        self.rejected.append((reason, text))
        if len(self.rejected) > 1:
            raise RejectedError(f"the answer was rejected twice: {reason}", text)
        self._say(
            {"role": "assistant", "content": text.strip() or "(no usable answer)"},
            {"role": "user", "content": f"That answer can't be used: {reason}. Answer again, in the format asked for."},
        )

    async def run_tools(self, answer: Answer) -> None:
        self._rounds += 1
        if self._rounds > MAX_TOOL_ROUNDS:
            raise UnansweredError(f"the model was still calling tools after {MAX_TOOL_ROUNDS} rounds")
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in answer.tool_calls
        ]
        self._say({"role": "assistant", "content": answer.text or None, "tool_calls": calls})
        for call in answer.tool_calls:
            self._say({"role": "tool", "tool_call_id": call.id, "content": writable(await self._run(call))})

    async def _run(self, call: ToolCall) -> str:
        tool = next((tool for tool in self.request.tools if tool.name == call.name), None)
        if tool is None:
            return f"Error: there is no tool named {call.name}."
        if not tool.changes_nothing:
            self.changed_by.append(tool.name)
        try:
            result = await tool.call(json.loads(call.arguments))
        except ValueError as error:
            return f"Error: {error}"
        except Exception as error:
            # An answer built on an outage would be replayed long after it.
            raise UnansweredError(f"the tool {tool.name} failed: {type(error).__name__}: {error}") from error
        return result if isinstance(result, str) else json.dumps(result, default=str, ensure_ascii=False)

    def _say(self, *messages: Mapping[str, Any]) -> None:
        self.request = replace(self.request, followups=[*self.request.followups, *messages])
