"""Odd replies, errors and rate limits."""

import asyncio
import json
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
from scripted import DROP, HANG, TRICKLE, Reply, completion, error
from workspace import free_port

import sci_etl

GOOD = '{"reason": "On topic.", "relevant": true}'


def screen(project, **options):
    project.write("sci-etl.yaml", "retries: 2\ntimeout: 1")
    return sci_etl.run(project=project.folder, model="m", base_url=project.server.url, screen_only=True, **options)


@pytest.mark.parametrize(
    "reply",
    [
        completion(f"<think>Is it {{so}}?</think>\n```json\n{GOOD}\n```"),
        completion(GOOD, None, reasoning='{"relevant": false}'),
        completion([{"type": "thinking", "thinking": [{"text": "no"}]}, {"type": "text", "text": GOOD}]),
        completion("", reasoning_content=GOOD),
        completion(GOOD.replace("On", "\ud800\x00On"), usage={"prompt_tokens": None, "prompt_tokens_details": None}),
        Reply(b"\n\n\n" + json.dumps(completion(GOOD).body).encode()),
    ],
)
def test_an_odd_but_whole_answer_is_taken_without_asking_again(project, reply):
    project.add_papers(1)
    project.server.answer = lambda seen: reply

    result = screen(project)

    assert (result.papers[0].status, result.papers[0].reason, len(project.server.requests)) == (
        "included",
        "On topic.",
        1,
    )
    assert result.summary["usage"]["input_tokens"] > 0


@pytest.mark.parametrize(
    ("reply", "requests", "reason"),
    [
        (completion(None), 2, "empty"),
        (completion(None, reasoning_content="It is relevant, I think."), 2, "empty"),
        (completion(GOOD, "length"), 2, "cut off"),
        (completion(None, refusal="I can't help."), 2, "refused"),
        (completion(GOOD, "content_filter: RECITATION"), 2, "content filter"),
        (error(400, "Failed to generate JSON", code="json_validate_failed"), 2, "not valid JSON"),
        (error(400, "The prompt was filtered", code="content_filter"), 1, "content filter"),
        (error(403, "Your input was flagged"), 1, "content filter"),
        (error(429, "Request too large for the limit on tokens a minute"), 1, "too long"),
        (error(500, "Never again", {"x-should-retry": "false"}), 1, "Never again"),
        (completion(GOOD, "insufficient_system_resource"), 3, "broke off"),
        (error(200, "Upstream fell over", code=502), 3, "Upstream fell over"),
        (Reply({"choices": []}), 3, "no answer"),
        (Reply({"choices": [{"message": None}]}), 3, "no answer"),
        (Reply(b"<html>Bad gateway</html>"), 3, "web page"),
        (Reply(b"<html>Bad gateway</html>", 502), 3, "HTTP 502"),
        (Reply([{"error": {"message": "Overloaded"}}], 529), 3, "Overloaded"),
        (error(429, "Slow down", {"Retry-After": "0"}), 3, "Slow down"),
        (DROP, 3, "connection broke"),
        (HANG, 3, "timeout"),
        (TRICKLE, 3, "timeout"),
    ],
)
def test_what_is_not_an_answer_is_never_a_verdict_or_cached(project, reply, requests, reason):
    project.add_papers(1)
    project.server.answer = lambda seen: reply

    result = screen(project)

    assert (result.papers[0].status, result.summary["cache"]["entries"]) == ("pending", 0)
    assert reason in result.papers[0].reason
    assert len(project.server.requests) == requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, "Incorrect API key provided: the-secret-key"), "refused the key"),
        (error(400, "API key not valid. Please pass a valid API key."), "refused the key"),
        (error(404, "The model `test-model` does not exist", code="model_not_found"), "does not know the model"),
        (Reply(b"<html>Not found</html>", 404), "usually ends in /v1"),
        (error(429, "You exceeded your current quota", type="insufficient_quota"), "no credit"),
        (error(402, "Insufficient Balance"), "no credit"),
        (error(429, "Daily limit", {"Retry-After": "7200"}), "wait of 120 minutes"),
    ],
)
def test_an_endpoint_that_cannot_work_stops_the_run_with_one_message(project, reply, message):
    project.add_papers(40)
    project.env["SCI_ETL_API_KEY"] = "the-secret-key"
    project.server.answer = lambda seen: reply

    ran = project.run("--concurrency", 4)

    assert (ran.code, ran.err.count(message), ran.json["papers"]["pending"]) == (2, 1, 40)
    assert len(project.server.requests) <= 5
    assert all("Study number" in seen.paper for seen in project.server.requests)
    assert b"the-secret-key" not in project.everything_written() + (ran.out + ran.err).encode()


def test_a_dead_endpoint_stops_the_run_with_one_message(project):
    project.add_papers(200)

    ran = project.run("--base-url", f"http://127.0.0.1:{free_port()}/v1")

    assert (ran.code, ran.err.count("can't be reached")) == (2, 1)


@pytest.mark.parametrize("reply", [error(503, "Down", {"Retry-After": "0"}), error(400, "Something is off")])
def test_an_endpoint_that_fails_everything_is_not_asked_about_every_paper(project, reply):
    project.add_papers(100)
    project.server.answer = lambda seen: reply

    with pytest.raises(sci_etl.EndpointError, match="every request"):
        screen(project, concurrency=4)

    assert len({seen.paper for seen in project.server.requests}) < 25


def test_exhausted_quota_keeps_every_answer_and_says_how_to_resume(project):
    project.add_papers(20)
    credit = iter(range(12))
    broke = error(429, "Quota", type="insufficient_quota")
    project.server.answer = lambda seen: None if next(credit, None) is not None else broke
    project.server.delay = 0.1

    ran = project.run("--concurrency", 5)

    assert (ran.code, ran.json["cache"]["entries"]) == (2, 12)
    assert "run `sci-etl run` to resume" in ran.err
    project.server.answer = lambda seen: None
    assert project.cli("run", "--json").json["usage"]["requests"] == 18


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: error(429, "Wait", {"Retry-After": "1.2"}),
        lambda: error(429, "Wait", {"retry-after-ms": "1200"}),
        lambda: error(503, "Wait", {"Retry-After": formatdate(time.time() + 2.3, usegmt=True)}),
        lambda: error(429, "You exceeded your current quota", details=[{"retryDelay": "1.2s"}]),
        lambda: error(402, "In-flight budget", {"Retry-After": "1.2"}),
    ],
)
def test_retry_after_is_obeyed_in_all_its_forms(project, refusal):
    project.add_papers(1)
    project.server.answer = lambda seen: refusal() if len(project.server.requests) == 1 else None

    assert screen(project).settled

    first, second = project.server.requests
    assert second.at - first.at >= 1.2


def test_a_rate_limit_is_found_without_leaving_a_paper_pending(server):
    bucket = {"tokens": 50.0, "at": time.monotonic()}

    def limited(seen):
        with server.lock:
            now = time.monotonic()
            bucket.update(tokens=min(50, bucket["tokens"] + (now - bucket["at"]) * 100), at=now)
            if bucket["tokens"] < 1:
                return error(429, "Slow down", {"Retry-After": "1"})
            bucket["tokens"] -= 1
        return "yes"

    async def flood():
        async with sci_etl.connect("m", base_url=server.url, concurrency=256) as client:
            return await asyncio.gather(*(client.complete(sci_etl.Request(str(n), "?")) for n in range(600)))

    server.answer = limited

    assert len(sci_etl.wait(flood())) == 600
    assert len(server.requests) < 600 * 1.5


def test_no_more_requests_are_in_flight_than_asked_for(project):
    project.add_papers(20)
    project.server.delay = 0.1

    screen(project, concurrency=3)

    assert project.server.most_in_flight == 3


def test_a_firewall_that_blocks_one_paper_costs_no_other(project):
    project.add_papers(20)
    project.server.answer = lambda seen: Reply(b"<html>Blocked</html>", 403) if "trial 0." in seen.paper else None

    assert screen(project, concurrency=2).summary["papers"]["pending"] == 1


@pytest.mark.parametrize("tail", ["?user=ann@127.0.0.2", "/@127.0.0.2"])
def test_an_at_sign_after_the_host_does_not_change_the_host(project, tail):
    project.add_papers(1)

    assert project.run("--base-url", project.server.url + tail).code == 0


LINGERING_TRANSPORT = """
import asyncio, os, sys, time
from sci_etl import Request, connect

class Loop(asyncio.SelectorEventLoop):
    def call_soon_threadsafe(self, *arguments, **keywords):
        os.write(1, b"(")
        handle = super().call_soon_threadsafe(*arguments, **keywords)
        time.sleep(0.2)
        os.write(1, b")")
        return handle

Loop().run_until_complete(connect("local", base_url=sys.argv[1]).complete(Request("Hello")))
"""


def test_a_script_does_not_end_while_the_transport_is_handing_over_a_reply(server):
    ran = subprocess.run([sys.executable, "-c", LINGERING_TRANSPORT, server.url], capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout.count("(") == ran.stdout.count(")") > 0
