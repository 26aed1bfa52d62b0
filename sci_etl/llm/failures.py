"""What a server's error reply means."""

import re
import time
from collections.abc import Mapping
from typing import Any

from sci_etl.errors import SciEtlError

from .endpoint import Endpoint
from .errors import (
    DeniedError,
    RateLimitedError,
    RefusedError,
    RejectedError,
    TooLongError,
    TransientError,
    UnansweredError,
)

LONGEST_WAIT_SECONDS = 600

_NO_CREDIT = (
    r"insufficient_quota|credit_balance_exhausted|spend_limit|usage_limit_exceeded|credit balance is too low"
    r"|billing_hard_limit|quotaid\W+\w*perday"
)
_TOO_LONG = (
    r"context_length_exceeded|maximum context length|prompt is too long|request.too.large|too large for model"
    r"|exceeds the maximum number of tokens|reduce the length of the messages|exceed_context_size_error"
    r"|than the context length|exceeds the (available )?context"
)
_NO_MODEL = (
    r"model_not_found|deploymentnotfound|invalid.model|not a valid model|unknown model|model not exist|no such model"
    r"|model.{0,80}(does not exist|not found|decommissioned)"
)
_WRONG_KEY = r"invalid.api.key|api.key.(not.valid|invalid)|valid api key|authentication_error"
_FILTERED = r"content_filter|flagged|content.policy|content exists risk"
_UNSUPPORTED = r"no endpoints found that can handle"


def read_failure(endpoint: Endpoint, status: int, headers: Mapping[str, str], body: Any) -> SciEtlError:
    """Return the error to raise for a reply that holds no answer. `body` is its JSON, or None."""
    error = _error_object(body)
    if status == 200 and isinstance(error.get("code"), int):
        status = error["code"]
    message = " ".join(endpoint.scrub(_message(error, body)).split())[:300]
    said = f"HTTP {status}: {message}"
    wait = _retry_after(headers, str(error))

    def says(pattern: str) -> bool:
        return re.search(pattern, str(error), re.I) is not None

    name, variable = endpoint.provider.name, endpoint.provider.key_variable
    if says(_NO_CREDIT) or (status == 402 and wait is None):
        return DeniedError(f"{name} says that the account has no credit or quota left ({said}). Add credit.")
    if says(_TOO_LONG) or status == 413:
        return TooLongError(f"the text is too long for the model ({said})")
    if status in (400, 403) and says(_FILTERED):
        return UnansweredError(f"the provider's content filter blocked the paper ({said})")
    if status == 400 and says("json_validate_failed"):
        return RejectedError("the answer was not valid JSON")
    # A firewall answers with a web page, and may object to one paper alone.
    if says(_UNSUPPORTED) or (status == 403 and body is None):
        return RefusedError(said)
    if status < 429 and says(_NO_MODEL):
        return DeniedError(f"{name} does not know the model {endpoint.model} ({said}). Check --model.")
    if status in (401, 403) or (status < 429 and says(_WRONG_KEY)):
        problem = "refused the key" if endpoint.key else "wants a key"
        return DeniedError(f"{name} {problem} ({said}). Check {variable or 'the server'}.")
    if status in (404, 405, 407, 501) or 300 <= status < 400:
        return DeniedError(
            f"{endpoint.base_url} does not answer for the model {endpoint.model} ({said}). "
            "Check the model's name and the URL, which usually ends in /v1."
        )
    if wait is not None and wait > LONGEST_WAIT_SECONDS:
        return DeniedError(f"{name} asks for a wait of {wait / 60:.0f} minutes ({said}). Try again after that.")
    if status in (402, 429) or (status == 200 and says("rate.limit")):
        return RateLimitedError(said, wait)
    should_retry = headers.get("x-should-retry")
    if should_retry == "true" or (should_retry != "false" and (status in (200, 408, 409) or status >= 500)):
        return TransientError(said, wait)
    return RefusedError(f"{said} ({error['param']})" if error.get("param") else said)


def _error_object(body: Any) -> Mapping[str, Any]:
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return {}
    error = body.get("error") or body
    return error if isinstance(error, dict) else {"message": error}


def _message(error: Mapping[str, Any], body: Any) -> str:
    if body is None:
        return "the reply is not JSON; it may be a gateway's web page"
    return str(error.get("message") or error.get("detail") or error.get("code") or "the reply holds no answer")


def _retry_after(headers: Mapping[str, str], error: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    if date := headers.get("retry-after"):
        from email.utils import mktime_tz, parsedate_tz

        if parsed := parsedate_tz(date):
            return max(0.0, mktime_tz(parsed) - time.time())
    delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", error)
    return float(delay[1]) if delay else None
