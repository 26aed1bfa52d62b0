"""Asking a local server which weights it serves, so that other weights under the same name are a cache miss."""

import asyncio
import json
import logging
from contextlib import closing
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

from .endpoint import Endpoint

logger = logging.getLogger("sci_etl")

TIMEOUT_SECONDS = 1.5
ATTEMPTS = 3
LOADING_SECONDS = 600


class _LoadingError(Exception):
    pass


async def served_weights(endpoint: Endpoint) -> str | None:
    """Return a name for the weights, "" if the server does not say, or None if it can't be asked now."""
    failures = waits = 0
    while failures < ATTEMPTS and waits < LOADING_SECONDS:
        try:
            return await asyncio.to_thread(_describe, endpoint)
        except _LoadingError:
            if not waits:
                logger.info("Waiting for the server to load its model.")
            waits += 1
            await asyncio.sleep(1)
        except (ConnectionRefusedError, PermissionError):
            return None
        except OSError:
            failures += 1
            await asyncio.sleep(0.1 * failures)
        except (LookupError, TypeError, AttributeError):
            return ""
    logger.warning("The server did not say which weights it has. If it does later, answers may be asked for again.")
    return None


def _describe(endpoint: Endpoint) -> str:
    base = urlsplit(endpoint.base_url).path
    root = base.removesuffix("/v1")
    listed = _get(endpoint, f"{base}/models").get("data") or []
    model: Any = next((item for item in listed if item["id"] == endpoint.model), listed[0] if len(listed) == 1 else {})
    if meta := model.get("meta"):  # llama.cpp
        file = PureWindowsPath(_get(endpoint, f"{root}/props").get("model_path") or model["id"]).name
        return f"{file}, {meta.get('n_params')} parameters, {meta.get('size')} bytes"
    if source := model.get("digest") or model.get("root"):  # vLLM
        return str(source)
    if model.get("owned_by") == "organization_owner":  # LM Studio
        details = _get(endpoint, f"{root}/api/v0/models").get("data") or []
        found: Any = next((item for item in details if item["id"] == model["id"]), {})
        return " ".join(str(found[name]) for name in ("publisher", "id", "quantization") if name in found)
    if listed or endpoint.provider.name == "Ollama":
        names = (endpoint.model.lower(), f"{endpoint.model}:latest".lower())
        tags = _get(endpoint, f"{root}/api/tags").get("models") or []
        return next((str(tag["digest"]) for tag in tags if tag["name"].lower() in names), "")
    return ""


def _get(endpoint: Endpoint, path: str) -> Any:
    # Every run asks, and http.client loads several times faster than the client that sends completions.
    import http.client

    url = urlsplit(endpoint.base_url)
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(url.netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", path, headers=endpoint.headers())
            response = connection.getresponse()
            content = response.read(2**22)
    except http.client.HTTPException as error:
        raise OSError(error) from None
    if response.status == 503 and b"Loading" in content:
        raise _LoadingError
    if response.status == 401:
        raise PermissionError
    if response.status in (429, 500, 502, 503, 504):
        raise OSError(f"HTTP {response.status}")
    try:
        return json.loads(content) if response.status == 200 else {}
    except ValueError:
        return {}
