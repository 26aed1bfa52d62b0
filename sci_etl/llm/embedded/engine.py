"""llama.cpp, set up for one request at a time. Only the worker process imports this."""

import os
import secrets
from pathlib import Path
from typing import Any

import psutil

from sci_etl.llm.errors import EndpointError

CONTEXT_TOKENS = 8192
PREFIX_CACHE_MIB = 512
"""Holds the prompts of other stages, so that a change of stage does not cost its instructions again."""


class Engine:
    """Made before any download, so that a machine that can't run the model says so at once."""

    def __init__(self) -> None:
        self._llama = _import_llama()
        self._server: Any = None

    def load(self, weights: Path) -> None:
        params = self._llama.CommonParams()
        params.model.path = str(weights)
        params.n_ctx = CONTEXT_TOKENS
        params.n_parallel = 1
        params.cache_ram_mib = PREFIX_CACHE_MIB
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _usable_cores()
        params.warmup = False
        params.verbosity = 1  # Errors only.
        # The server always opens a port. A key that nobody is told keeps it shut.
        params.hostnames = ["127.0.0.1"]
        params.api_keys = [secrets.token_urlsafe(24)]
        params.ui = False
        self._server = self._llama.Server(params)

    def answer(self, body: dict[str, Any]) -> Any:
        """Reply to a chat request in OpenAI's format. A `schema` in it is enforced with no white space to pay for."""
        body = dict(body)
        try:
            if (schema := body.pop("schema", None)) is not None:
                body["grammar"] = self._llama.json_schema_to_grammar(
                    {**schema, "x-guidance": {"whitespace_flexible": False}}
                )
            return self._server.handle_chat_completions(body)
        except (ValueError, RuntimeError) as error:
            return {"error": {"message": str(error)}}


def _import_llama() -> Any:
    # Threads that spin while they wait starve each other as soon as anything else runs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # A brief spin first makes writing about 50% faster on an idle machine, and 25% slower on a busy one.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    try:
        import xllamacpp
    except ImportError as error:
        if "libgomp" in str(error):
            remedy = "Install the OpenMP runtime (`apt install libgomp1` or `dnf install libgomp`)"
        else:
            remedy = "Run `pip install xllamacpp` if it has a wheel for this machine"
        raise EndpointError(
            f"The embedded model can't run here: {error}. {remedy}, or choose a hosted model with --model."
        ) from error
    return xllamacpp


def _usable_cores() -> int:
    """Physical cores: a second thread on a core only slows llama.cpp down."""
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(physical, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else physical
