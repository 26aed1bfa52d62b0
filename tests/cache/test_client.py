"""The caching client, around a user's own client."""

import asyncio
import json
import logging
import subprocess
import sys

import pytest

from sci_etl import (
    Answer,
    CachedClient,
    DiskBackend,
    MemoryBackend,
    RejectedError,
    Request,
    UnansweredError,
    Usage,
    UsageError,
    tool,
    wait,
)

QUESTION = Request("Is it so?")


class Own:
    """The least that a client needs: no base URL, and no temperature."""

    model = "own"

    def __init__(self, *texts, delay=0):
        self.texts, self.delay = list(texts), delay
        self.usage = Usage()

    async def complete(self, request):
        self.usage += (usage := Usage(1, 10, 5))
        text = self.texts.pop(0) if self.texts else f"answer {self.usage.requests}"
        await asyncio.sleep(self.delay)
        if isinstance(text, Exception):
            raise text
        return Answer(text, usage)


class FourMethods:
    def __init__(self):
        self.data = {}

    def get(self, key):
        return self.data.get(key)

    def set(self, key, value):
        self.data[key] = value

    def delete(self, key):
        self.data.pop(key, None)

    def clear(self):
        self.data.clear()


def ask(client, request=QUESTION):
    return wait(client.complete(request))


def must_be_json(text):
    try:
        return json.loads(text)
    except ValueError:
        raise RejectedError("not JSON") from None


@pytest.mark.parametrize("backend", [MemoryBackend, FourMethods])
def test_a_hit_is_visible_and_adds_nothing_to_usage(backend):
    cached = CachedClient(Own(), backend())

    miss, hit = ask(cached), ask(cached)

    assert (miss.text, miss.from_cache, hit.text, hit.from_cache) == ("answer 1", False, "answer 1", True)
    assert hit.cached_at == miss.cached_at is not None
    assert (hit.usage, cached.usage) == (Usage(), Usage(1, 10, 5))
    stats = cached.stats
    assert (stats.hits, stats.misses, stats.stores, stats.hit_rate, stats.tokens_saved) == (1, 1, 1, 0.5, 15)


def test_a_client_with_no_model_is_refused():
    with pytest.raises(UsageError, match="`model`"):
        CachedClient(object(), MemoryBackend())


def test_variants_and_invalidation_ask_again():
    backend, own = MemoryBackend(), Own()
    cached = CachedClient(own, backend)
    ask(cached)

    assert ask(CachedClient(own, backend, variant="b")).text == "answer 2"
    wait(cached.invalidate(QUESTION))
    assert ask(cached).text == "answer 3"
    assert cached.stats.invalidations == 1


def test_a_shorter_ttl_applies_to_stored_answers_and_deletes_nothing():
    backend = MemoryBackend()
    ask(CachedClient(Own("old"), backend))
    expiring = CachedClient(Own(UnansweredError("down"), "new"), backend, ttl=0)

    with pytest.raises(UnansweredError):
        ask(expiring)
    assert ask(CachedClient(Own(), backend, ttl=3600)).text == "old"
    assert ask(expiring).text == ask(CachedClient(Own(), backend)).text == "new"
    assert expiring.stats.miss_reasons == {"expired": 2}


def test_a_refresh_whose_answer_is_rejected_keeps_the_old_one():
    backend, request = MemoryBackend(), Request("?", check=must_be_json)
    ask(CachedClient(Own("1"), backend), request)

    with pytest.raises(RejectedError):
        ask(CachedClient(Own("prose"), backend, refresh=True), request)

    assert ask(CachedClient(Own(), backend), request).value == 1


@pytest.mark.parametrize("text", ["prose", " "])
def test_an_answer_that_fails_its_check_is_never_stored(text):
    backend = FourMethods()

    with pytest.raises(RejectedError):
        ask(CachedClient(Own(text), backend), Request("?", check=must_be_json if text.strip() else None))

    assert backend.data == {}


def test_a_stored_answer_is_checked_on_every_hit_even_where_delete_is_missing(caplog):
    class NoDelete(FourMethods):
        delete = None

    cached = CachedClient(Own("prose", "[1]"), NoDelete())
    ask(cached, Request("?"))

    assert ask(cached, Request("?", check=must_be_json)).value == [1]
    assert ask(cached, Request("?", check=must_be_json)).from_cache
    assert "LLM cache delete failed:" in caplog.text


def test_the_first_write_wins_and_both_writers_use_it(tmp_path):
    slow, quick = CachedClient(Own("slow", delay=0.1), tmp_path), CachedClient(Own("quick"), tmp_path)

    async def race():
        return await asyncio.gather(slow.complete(QUESTION), quick.complete(QUESTION))

    assert [answer.text for answer in wait(race())] == ["quick", "quick"]


def test_identical_requests_in_flight_share_one_call():
    cached = CachedClient(Own(delay=0.01), MemoryBackend())

    async def together():
        return await asyncio.gather(*(cached.complete(QUESTION) for _ in range(5)))

    assert {answer.text for answer in wait(together())} == {"answer 1"}
    assert (cached.usage.requests, cached.stats.hits, cached.stats.misses) == (1, 4, 1)


def test_a_shared_call_that_fails_fails_every_waiter_and_is_tried_afresh():
    cached = CachedClient(Own(UnansweredError("down"), delay=0.01), MemoryBackend())

    async def together():
        return await asyncio.gather(*(cached.complete(QUESTION) for _ in range(3)), return_exceptions=True)

    assert [type(result) for result in wait(together())] == [UnansweredError] * 3
    assert ask(cached).text == "answer 2"
    assert cached.stats.hits == 0


@pytest.mark.parametrize("cancelled", [0, 1])
def test_cancelling_one_waiter_leaves_the_other_its_answer(cancelled):
    cached = CachedClient(Own(delay=0.05), MemoryBackend())

    async def cancel_one():
        tasks = [asyncio.create_task(cached.complete(QUESTION)) for _ in range(2)]
        await asyncio.sleep(0.01)
        tasks.pop(cancelled).cancel()
        return await tasks[0]

    assert wait(cancel_one()).text == "answer 1"


def test_a_backend_that_always_fails_never_fails_a_completion_or_floods_the_log(caplog):
    class Broken:
        def __getattr__(self, name):
            raise ConnectionError("down")

    cached = CachedClient(Own(), Broken())
    with caplog.at_level(logging.WARNING):
        texts = [ask(cached, Request(f"q{number}")).text for number in range(20)]

    assert texts == [f"answer {number}" for number in range(1, 21)]
    assert [record.getMessage()[:21] for record in caplog.records] == ["LLM cache get failed:", "LLM cache set failed:"]
    assert cached.stats.faults == 40


def test_a_backend_that_hangs_is_not_waited_for_on_each_request():
    class Slow(FourMethods):
        calls = 0

        def get(self, key):
            import time

            self.calls += 1
            time.sleep(0.5)
            raise TimeoutError

    cached = CachedClient(Own(), backend := Slow())
    for number in range(10):
        ask(cached, Request(f"q{number}"))

    assert backend.calls == 1


def test_answers_given_while_the_backend_was_down_are_saved_when_it_returns(redis_server):
    cached = CachedClient(Own(), redis_server.url)
    redis_server.stop()
    ask(cached)
    redis_server.start()
    wait(cached.aclose())

    assert ask(CachedClient(Own("unused"), redis_server.url)).text == "answer 1"


def test_every_changed_byte_and_every_swapped_value_is_a_miss():
    backend = FourMethods()
    cached = CachedClient(Own(), backend)
    other = ask(cached, Request("other")).key
    key = ask(cached).key
    whole = backend.data[key]
    damaged = [whole[:n] + bytes([whole[n] ^ 1]) + whole[n + 1 :] for n in range(len(whole))]

    for value in (*damaged, whole[:-1], b"", backend.data[other]):
        backend.data[key] = value
        assert not ask(cached).from_cache
    assert ask(cached).from_cache


def test_personal_data_is_used_but_stored_nowhere():
    backend = MemoryBackend()
    cached = CachedClient(Own('"write to a.b@example.org"', "not JSON: a.b@example.org"), backend)
    request = Request("?", check=must_be_json)

    answer = ask(cached, request)
    with pytest.raises(RejectedError):
        ask(cached, request)

    assert (answer.value, answer.withheld) == ("write to a.b@example.org", "it holds an email address")
    assert (cached.stats.withheld, cached.stats.entries) == (1, 0)
    assert not any(b"example.org" in value for _, value in backend.scan())


@pytest.mark.parametrize(("changes_nothing", "stored"), [(True, 1), (False, 0)])
def test_a_client_that_runs_tools_itself_is_taken_to_have_called_them_all(changes_nothing, stored):
    @tool(changes_nothing=changes_nothing)
    def act() -> None: ...

    cached = CachedClient(Own(), MemoryBackend())
    ask(cached, Request("?", tools=[act]))

    assert cached.stats.entries == stored


def test_it_closes_the_cache_that_it_opened_and_no_other(tmp_path):
    async def use(cache):
        async with CachedClient(Own(), cache) as cached:
            await cached.complete(QUESTION)

    wait(use(tmp_path / "opened"))
    wait(use(given := DiskBackend(tmp_path / "given")))

    # SQLite removes its log when the last connection closes.
    assert not (tmp_path / "opened/cache.db-wal").exists()
    assert (tmp_path / "given/cache.db-wal").exists()
    given.close()


def test_spans_show_hits_and_nothing_is_imported_without_tracing():
    script = """
import sys, sci_etl
class Own:
    model = "own"
    async def complete(self, request): return sci_etl.Answer("text")
cached = sci_etl.CachedClient(Own(), "memory://")
sci_etl.wait(cached.complete(sci_etl.Request("untraced")))
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
provider = TracerProvider()
provider.add_span_processor(export.SimpleSpanProcessor(spans := InMemorySpanExporter()))
trace.set_tracer_provider(provider)
for _ in range(2): sci_etl.wait(cached.complete(sci_etl.Request("traced")))
print([(span.attributes["cache_hit"], "cache_age_s" in span.attributes) for span in spans.get_finished_spans()])
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert ran.stdout.strip() == "[(False, False), (True, True)]"
