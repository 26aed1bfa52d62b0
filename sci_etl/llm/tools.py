"""Tools that a model may call."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Mapping
from typing import Any, cast, overload


class Tool:
    """Subclass this and write `call`, or decorate a function with `tool`.

    An answer is cached only if every tool that was called for it has `changes_nothing` set.
    """

    name: str = ""
    description: str = ""
    parameters: Mapping[str, Any] = {"type": "object", "properties": {}}
    changes_nothing: bool = False

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name", cls.__name__)

    async def call(self, arguments: Mapping[str, Any]) -> Any:
        """Run the tool. The model is given the result as text or JSON."""
        raise NotImplementedError


class FunctionTool(Tool):
    """A function, described to the model by its name, docstring and annotations."""

    def __init__(self, function: Callable[..., Any], *, changes_nothing: bool = False) -> None:
        from pydantic import TypeAdapter

        self.function = function
        self.name = function.__name__
        self.description = inspect.getdoc(function) or ""
        self.changes_nothing = changes_nothing
        self._adapter: TypeAdapter[Any] = TypeAdapter(cast(Any, function))
        self.parameters = self._adapter.json_schema()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    async def call(self, arguments: Mapping[str, Any]) -> Any:
        # Validating a function's arguments calls it.
        result = await asyncio.to_thread(self._adapter.validate_python, dict(arguments))
        return await result if inspect.isawaitable(result) else result


@overload
def tool(function: Callable[..., Any], /) -> FunctionTool: ...
@overload
def tool(*, changes_nothing: bool = False) -> Callable[[Callable[..., Any]], FunctionTool]: ...
def tool(function: Callable[..., Any] | None = None, /, *, changes_nothing: bool = False) -> Any:
    """Make a function a tool: `@tool`, or `@tool(changes_nothing=True)` if it only looks things up."""
    if function is None:
        return lambda function: FunctionTool(function, changes_nothing=changes_nothing)
    return FunctionTool(function)
