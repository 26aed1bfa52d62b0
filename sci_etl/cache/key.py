"""The cache key. Any change to what is hashed here loses every stored answer: tests pin it."""

from functools import lru_cache
from hashlib import sha256
from typing import Any

import orjson

from sci_etl.errors import UsageError
from sci_etl.llm.chat import describe_tools
from sci_etl.llm.client import Client, Request, Wrapper
from sci_etl.urls import without_credentials


def cache_key(client: Client, request: Request, variant: str = "") -> str:
    """SHA-256 over everything that can change the answer."""
    identity = client if isinstance(client, Wrapper) else Wrapper(client)
    temperature = identity.temperature if request.temperature is None else request.temperature
    system = request.system.encode(errors="surrogatepass")
    settings = {
        "model": identity.model,
        "base_url": _plain_url(identity.base_url),
        "weights": identity.weights,
        "temperature": None if temperature is None else repr(float(temperature)),
        "options": {**(identity.options or {}), **(request.options or {})},
        "json": request.json,
        "probability": request.probability,
        "schema": _schema_digest(_dump(request.schema)) if request.schema else None,
        "tools": _schema_digest(_dump(describe_tools(request.tools))) if request.tools else None,
        "variant": [variant, request.variant] if variant or request.variant else None,
        "followups": request.followups,
        "system_bytes": len(system),
    }
    digest = sha256(_dump({name: value for name, value in settings.items() if value}))
    digest.update(system)
    digest.update(request.prompt.encode(errors="surrogatepass"))
    return digest.hexdigest()


def _dump(value: Any) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)
    except TypeError as error:
        raise UsageError(f"A request's options, schema and tools must be plain JSON values: {error}") from None


@lru_cache(maxsize=64)
def _plain_url(url: str | None) -> str:
    return without_credentials(url or "").rstrip("/")


@lru_cache(maxsize=64)
def _schema_digest(schema: bytes) -> str:
    return sha256(_dump(_with_sorted_required(orjson.loads(schema)))).hexdigest()


def _with_sorted_required(node: Any) -> Any:
    """`required` is a set, and libraries list it in the order of the fields."""
    if isinstance(node, list):
        return [_with_sorted_required(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        name: sorted(value, key=str) if name == "required" and isinstance(value, list) else _with_sorted_required(value)
        for name, value in node.items()
    }
