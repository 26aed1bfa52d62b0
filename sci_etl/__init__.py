"""Screen papers with an LLM and extract a checked table, paying for each answer once.

Each name is imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .api import arun as arun
    from .api import run as run
    from .cache.backends.base import Backend as Backend
    from .cache.backends.disk import DiskBackend as DiskBackend
    from .cache.backends.memory import MemoryBackend as MemoryBackend
    from .cache.backends.redis import RedisBackend as RedisBackend
    from .cache.client import CachedClient as CachedClient
    from .cache.counters import Stats as Stats
    from .errors import SciEtlError as SciEtlError
    from .errors import UsageError as UsageError
    from .llm.client import Answer as Answer
    from .llm.client import Client as Client
    from .llm.client import Request as Request
    from .llm.client import Usage as Usage
    from .llm.conversation import Conversation as Conversation
    from .llm.errors import EndpointError as EndpointError
    from .llm.errors import RejectedError as RejectedError
    from .llm.errors import UnansweredError as UnansweredError
    from .llm.mcp_tools import mcp_tools as mcp_tools
    from .llm.stack import connect as connect
    from .llm.tools import Tool as Tool
    from .llm.tools import tool as tool
    from .papers.catalog import read_papers as read_papers
    from .papers.paper import Paper as Paper
    from .results.comparison import compare as compare
    from .results.evaluation import evaluate as evaluate
    from .results.outcome import Outcome as Outcome
    from .runs.options import Options as Options
    from .runs.summary import RunResult as RunResult
    from .stages.extraction import Extractor as Extractor
    from .stages.findings import Extraction as Extraction
    from .stages.findings import Row as Row
    from .stages.findings import Verdict as Verdict
    from .stages.prompts import Prompt as Prompt
    from .stages.screening import Screen as Screen
    from .waiting import wait as wait

_MODULES = {
    "api": "arun run",
    "waiting": "wait",
    "cache.backends.base": "Backend",
    "cache.backends.disk": "DiskBackend",
    "cache.backends.memory": "MemoryBackend",
    "cache.backends.redis": "RedisBackend",
    "cache.client": "CachedClient",
    "cache.counters": "Stats",
    "errors": "SciEtlError UsageError",
    "llm.client": "Answer Client Request Usage",
    "llm.conversation": "Conversation",
    "llm.errors": "EndpointError RejectedError UnansweredError",
    "llm.mcp_tools": "mcp_tools",
    "llm.stack": "connect",
    "llm.tools": "Tool tool",
    "papers.catalog": "read_papers",
    "papers.paper": "Paper",
    "results.comparison": "compare",
    "results.evaluation": "evaluate",
    "results.outcome": "Outcome",
    "runs.options": "Options",
    "runs.summary": "RunResult",
    "stages.extraction": "Extractor",
    "stages.findings": "Extraction Row Verdict",
    "stages.prompts": "Prompt",
    "stages.screening": "Screen",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sci_etl' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
        return value
