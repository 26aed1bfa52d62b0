"""An OpenTelemetry span for each completion, where the program has set tracing up."""

import sys
from collections.abc import Awaitable
from datetime import UTC, datetime

from sci_etl.llm.client import Answer, Request


def is_tracing() -> bool:
    # A program that traces has imported the SDK, so the others import nothing.
    return "opentelemetry.sdk.trace" in sys.modules


async def traced(completion: Awaitable[Answer], request: Request, model: str) -> Answer:
    from opentelemetry import trace

    attributes = {"gen_ai.request.model": model, "stage": request.stage, "paper": request.paper}
    with trace.get_tracer("sci_etl").start_as_current_span("sci_etl.complete", attributes=attributes) as span:
        span.set_attribute("cache_hit", False)
        answer = await completion
        if answer.from_cache:
            now = datetime.now(UTC)
            span.set_attributes({"cache_hit": True, "cache_age_s": (now - (answer.cached_at or now)).total_seconds()})
        return answer
