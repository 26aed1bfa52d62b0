"""An endpoint, a disk and a Redis that misbehave."""

import shutil
from collections import Counter

from scripted import DROP, HANG, TRICKLE, Reply, completion, error
from workspace import wait_until

FAILURES = [
    *(DROP, HANG, TRICKLE),
    *(error(status, "Try again") for status in (408, 409, 429, 500, 502, 503, 529)),
    error(429, "Slow down", {"retry-after-ms": "50"}),
    error(200, "Upstream fell over", code=502),
    error(400, "Failed to generate JSON", code="json_validate_failed"),
    error(400, "The prompt was filtered", code="content_filter"),
    error(400, "This model's maximum context length is 100", code="context_length_exceeded"),
    Reply(b"<html>Gateway</html>"),
    Reply(b"<html>Gateway</html>", 504),
    Reply(b'{"choices": [{"mess'),
    Reply({"choices": []}),
    *(completion(text) for text in (None, "", "Let me think.", '{"relevant": null}', '{"entities": "none"}')),
    completion(None, refusal="No."),
    *(
        completion('{"relevant": false, "entities": []}', end)
        for end in ("length", "content_filter", "error", "aborted")
    ),
]


def test_an_endpoint_that_fails_three_calls_in_ten_costs_no_row_and_no_answer(known, chance, rounds):
    for _ in range(max(1, rounds // 12)):
        shutil.rmtree(known.folder / ".sci-etl", ignore_errors=True)
        answered = Counter()

        def answer(seen, share, answered=answered):
            if chance.random() < share:
                return chance.choice(FAILURES)
            answered[seen.system, seen.paper] += 1
            return None

        known.server.answer = lambda seen: answer(seen, 0.3)
        assert known.cli("run", "--timeout", 3, "--concurrency", 16).code in (0, 1)
        known.server.answer = lambda seen: answer(seen, 0)

        assert known.cli("run").code == 0
        assert known.csv_bytes() == known.right
        assert set(answered.values()) == {1}


def test_flipped_bytes_in_anything_stored_never_reach_the_table(known, chance, rounds):
    known.cli("run")
    for _ in range(rounds):
        files = [path for path in sorted((known.folder / ".sci-etl").rglob("*")) if path.is_file()]
        for path in files:
            if (data := bytearray(path.read_bytes())) and path.name != "format.json":
                for _ in range(chance.choice([0, 1, 3, 30])):
                    data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
                path.write_bytes(data)

        assert known.cli("run").code == 0
        assert known.csv_bytes() == known.right
    # Damage that shows late in a run can cost answers that the run had already read, so it takes more to heal.
    for _ in range(2):
        known.cli("run")
    assert known.cli("run", "--json").json["usage"]["requests"] == 0


def test_redis_going_away_and_coming_back_loses_no_answer(known, redis_server):
    known.server.delay = 0.25
    process = known.start("run", "--cache", redis_server.url, "--json")
    wait_until(lambda: len(known.server.requests) >= 10)
    redis_server.stop()
    wait_until(lambda: len(known.server.requests) >= 25)
    redis_server.start()

    assert known.finish(process).json["cache"]["faults"] > 0
    assert known.cli("run", "--cache", redis_server.url).code == 0
    assert (known.csv_bytes(), len(known.server.requests)) == (known.right, known.needed)


def test_two_runs_writing_one_folder_leave_one_runs_results(known, rounds):
    known.cli("run", "papers/export.csv", "--out", "other")
    either = [known.right, known.csv_bytes("other")]
    for _ in range(max(2, rounds // 4)):
        started = [known.start("run", "papers"), known.start("run", "papers/export.csv")]

        assert [known.finish(process).code for process in started] == [0, 0]
        assert known.csv_bytes() in either
