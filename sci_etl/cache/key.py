"""The cache key. Any change to what is hashed here loses every stored answer: tests pin it."""

from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import orjson

from sci_etl.errors import UsageError
from sci_etl.llm.chat import describe_tools
from sci_etl.llm.client import Client, Request, Wrapper
from sci_etl.urls import without_credentials

if TYPE_CHECKING:
    from _hashlib import HASH


def cache_key(client: Client, request: Request, variant: str = "") -> str:
    """SHA-256 over everything that can change the answer."""
    identity = client if isinstance(client, Wrapper) else Wrapper(client)
    temperature = identity.temperature if request.temperature is None else request.temperature
    settings = {
        "model": identity.model,
        "base_url": identity.base_url,
        "weights": identity.weights,
        "temperature": None if temperature is None else repr(float(temperature)),
        "options": {**(identity.options or {}), **(request.options or {})},
        "json": request.json,
        "probability": request.probability,
        "schema": request.schema,
        "tools": describe_tools(request.tools) if request.tools else None,
        "variant": [variant, request.variant] if variant or request.variant else None,
        "followups": request.followups,
    }
    try:
        digest = _common_start(orjson.dumps(settings, option=orjson.OPT_NON_STR_KEYS), request.system).copy()
    except TypeError as error:
        raise UsageError(f"A request's options, schema and tools must be plain JSON values: {error}") from None
    digest.update(request.prompt.encode(errors="surrogatepass"))
    return digest.hexdigest()


@lru_cache(maxsize=128)
def _common_start(given: bytes, system: str) -> "HASH":
    """Hash what a stage's requests share, in one spelling."""
    settings, instructions = orjson.loads(given), system.encode(errors="surrogatepass")
    settings["base_url"] = without_credentials(settings["base_url"] or "").rstrip("/")
    settings["system_bytes"] = len(instructions)
    for name in ("schema", "tools"):
        settings[name] = settings[name] and sha256(_sorted_json(_with_sorted_required(settings[name]))).hexdigest()
    return sha256(_sorted_json({name: value for name, value in settings.items() if value}) + instructions)


def _sorted_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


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
