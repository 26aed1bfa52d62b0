"""Kills, Ctrl-C, and the bare `sci-etl run` that follows."""

import signal
import sys

import pytest
from scripted import HANG, error
from workspace import wait_until


def stall_after(server, count):
    """Answer `count` requests and leave the others hanging."""
    allowed = iter(range(count))
    server.answer = lambda seen: None if next(allowed, None) is not None else HANG


def stalled(project, *arguments, answers, concurrency=4):
    project.server.take()
    stall_after(project.server, answers)
    process = project.start(*project.run_arguments, "--concurrency", concurrency, *arguments)
    wait_until(lambda: len(project.server.requests) >= answers + concurrency)
    project.server.answer = lambda seen: None
    return process


def kill(process):
    process.kill()
    process.communicate()


def test_a_killed_run_resends_only_what_was_in_flight_and_writes_the_same_bytes(project):
    project.add_papers(20)
    project.run("--no-cache", "--out", "undisturbed")
    kill(stalled(project, "--out", "resumed", answers=11))
    stats = project.stats()
    assert (stats["entries"], stats["stores"]) == (11, 11)

    ran = project.cli("run", "--json")

    assert (ran.code, ran.json["usage"]["requests"]) == (0, 30 - 11)
    assert "--out resumed" in ran.err
    assert project.csv_bytes("resumed") == project.csv_bytes("undisturbed")
    assert "repeats" not in project.cli("run").err


@pytest.mark.skipif(sys.platform == "win32", reason="a test can't send Ctrl-C to one process on Windows")
def test_ctrl_c_keeps_the_answers_and_writes_partial_results(project):
    project.add_papers(20)
    process = stalled(project, answers=11)

    process.send_signal(signal.SIGINT)
    ran = project.finish(process)

    assert ran.code == 130
    assert ran.json["cache"]["entries"] == 11
    assert len(project.statuses()) == 20
    assert {"excluded", "pending"} <= set(project.statuses().values())
    assert "`sci-etl run` to resume" in ran.err


def test_a_killed_refresh_keeps_what_it_had_refreshed(project):
    project.add_papers(20)
    project.run()
    kill(stalled(project, "--refresh", answers=11))

    assert project.cli("run", "--json").json["usage"]["requests"] == 30 - 11
    assert project.run("--refresh").json["usage"]["requests"] == 30


def test_a_cap_counts_what_a_killed_run_had_sent(project):
    project.add_papers(20)
    kill(stalled(project, "--max-requests", 14, answers=6))

    assert project.cli("run").code == 1
    assert len(project.server.take()) == 14
    project.cli("run")
    assert len(project.server.take()) == 14


def test_a_config_edited_since_the_unfinished_run_wins(project):
    project.add_papers(8)
    kill(stalled(project, answers=1))
    project.server.take()
    project.write("sci-etl.yaml", "model: from-config")

    assert project.cli("run").code == 0
    assert {seen.body["model"] for seen in project.server.requests} == {"from-config"}


def test_an_offline_run_that_left_papers_pending_is_repeated_online(project):
    project.add_papers(2)
    assert project.run("--offline").code == 1
    assert project.server.requests == []

    assert project.cli("run").code == 0


def test_credentials_in_a_url_are_used_but_never_stored_or_shown(project):
    project.add_papers(2)
    project.server.answer = lambda seen: (
        error(400, f"bad {seen.headers['authorization']} {seen.path}") if "birds" in seen.paper else None
    )
    url = project.server.url.replace("//", "//user:hunter2pass@") + "?api-key=querysecret"

    ran = project.run("--base-url", url)

    assert project.server.requests[0].headers["authorization"] == "Basic dXNlcjpodW50ZXIycGFzcw=="
    assert project.server.requests[0].path == "/v1/chat/completions?api-key=querysecret"
    for secret in ("hunter2pass", "querysecret", "dXNlcjpodW50ZXIycGFzcw"):
        assert secret.encode() not in project.everything_written() + (ran.out + ran.err).encode()
    bare = project.cli("run")
    assert (bare.code, "never stored" in bare.err) == (2, True)


def test_a_model_that_never_worked_is_not_remembered(project):
    project.add_papers(2)
    project.run()
    project.server.answer = lambda seen: error(404, "The model `typo` does not exist")
    assert project.run("--model", "typo").code == 2

    assert project.cli("run", "papers").code == 0


def test_an_offline_look_does_not_make_a_killed_run_forget_its_cap(project):
    project.add_papers(20)
    kill(stalled(project, "--max-requests", 14, answers=6))

    project.run("--offline")
    project.cli("run")

    assert len(project.server.requests) == 14


def test_a_refresh_that_is_typed_again_after_a_run_has_ended_starts_over(project):
    project.add_papers(4)
    project.server.answer = lambda seen: error(400, "No") if "trial 1." in seen.paper else None
    project.run("--refresh")

    assert project.cli("run", "--json").json["usage"]["requests"] == 1
    assert project.run("--refresh").json["usage"]["requests"] == 6


@pytest.mark.parametrize("kind", ["withheld", "split"])
def test_an_old_answer_does_not_come_back_after_a_refresh_that_could_not_overwrite_it(project, kind):
    def changed(seen):
        if kind == "withheld":
            return {"reason": "Ask a.b@example.org.", "relevant": False}
        too_long = error(400, "prompt is too long") if len(seen.paper) > 4000 else {"entities": []}
        return too_long if seen.is_extraction else None

    project.add_papers(1, filler=100)
    assert project.run().json["entities"] == 1
    project.server.answer = changed

    assert project.run("--refresh").json["entities"] == project.run().json["entities"] == 0
