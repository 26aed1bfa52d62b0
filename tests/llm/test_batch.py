"""`--batch`, against a local Batch API written from OpenAI's docs."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from scripted import DROP, HANG, Reply, Seen, error
from workspace import wait_until

import sci_etl


class BatchService:
    def __init__(self, server):
        self.server, self.files, self.batches, self.billed = server, {}, [], []
        self.faults = {}
        """{step: a reply that is given once, after the step has taken effect}"""
        self.ending = lambda lines: ("completed", lines, None)
        server.routes = {
            ("POST", "/v1/files"): self.upload,
            ("POST", "/v1/batches"): self.create,
            ("GET", "/v1/batches"): self.page,
            ("GET", "/v1/batches/(.+)"): self.poll,
            ("GET", "/v1/files/(.+)/content"): lambda _, __, name: self.faults.pop("download", Reply(self.files[name])),
        }

    def _file(self, content):
        self.files[name := f"file-{len(self.files)}"] = content
        return name

    def upload(self, handler, content):
        assert b'name="purpose"\r\n\r\nbatch' in content
        name = self._file(b"\n".join(re.findall(rb'^\{"custom_id".*', content, re.M)))
        return self.faults.pop("upload", Reply({"id": name}))

    def create(self, handler, content):
        order = json.loads(content)
        assert (order["endpoint"], order["completion_window"]) == ("/v1/chat/completions", "24h")
        lines = [json.loads(line) for line in self.files[order["input_file_id"]].splitlines()]
        assert len({line["custom_id"] for line in lines}) == len(lines)
        status, answered, code = self.ending(lines)
        output, errors = [], []
        for line in reversed(answered):
            self.billed.append(seen := Seen(line["body"], {}, line["url"]))
            reply = self.server.reply_to(seen)
            result = {"custom_id": line["custom_id"], "response": {"status_code": reply.status, "body": reply.body}}
            (output if reply.status == 200 else errors).append(result)
        if status == "expired":
            expired = {"response": None, "error": {"code": "batch_expired", "message": "It expired."}}
            errors += [{"custom_id": line["custom_id"], **expired} for line in lines if line not in answered]
        batch = {"id": f"batch-{len(self.batches)}", **order, "status": status, "lines": len(lines), "polls": 0}
        for name, results in (("output_file_id", output), ("error_file_id", errors)):
            batch[name] = self._file("\n".join(map(json.dumps, results)).encode()) if results else None
        self.batches.append(batch | {"errors": code and {"data": [{"code": code, "message": code}]}})
        return self.faults.pop("create", Reply({"id": batch["id"], "status": "validating"}))

    def poll(self, handler, content, name):
        batch = next(batch for batch in self.batches if batch["id"] == name)
        batch["polls"] += 1
        return self.faults.pop("poll", Reply(batch if batch["polls"] > 1 else {"id": name, "status": "in_progress"}))

    def page(self, handler, content):
        """Newest first, after a page of other people's batches."""
        if "after" not in parse_qs(urlsplit(handler.path).query):
            return Reply({"data": [{"id": "other", "input_file_id": "other"}], "has_more": True})
        return Reply({"data": self.batches[::-1], "has_more": False})


@pytest.fixture
def service(project):
    project.add_papers(6)
    project.write("sci-etl.yaml", "prices:\n  test-model: {input: 10, output: 30}\n")
    return BatchService(project.server)


def test_a_batch_screens_then_extracts_at_half_price_and_a_live_run_hits(project, service):
    live = project.run("--no-cache", "--out", "live").json
    project.server.take()

    batch = project.run("--batch").json

    assert [seen.is_extraction for seen in service.billed] == [False] * 6 + [True] * 3
    assert batch["usage"]["cost"] == pytest.approx(live["usage"]["cost"] / 2)
    assert (batch["usage"]["requests"], batch["cache"]["misses"], batch["cache"]["hits"]) == (9, 9, 0)
    assert project.csv_bytes() == project.csv_bytes("live")
    assert project.run().json["cache"]["hit_rate"] == 1
    assert project.server.requests == []


@pytest.mark.parametrize("step", ["upload", "create", "poll", "download"])
def test_a_kill_at_any_step_never_pays_twice(project, service, step):
    service.faults[step] = HANG
    process = project.start(*project.run_arguments, "--batch")
    wait_until(lambda: not service.faults)
    process.kill()
    process.communicate()

    assert project.cli("run").code == 0
    assert len(service.billed) == 9


def test_a_live_run_collects_a_killed_runs_batch(project, service):
    service.faults["poll"] = HANG
    process = project.start(*project.run_arguments, "--batch")
    wait_until(lambda: not service.faults)
    process.kill()
    process.communicate()

    assert project.run().code == 0
    assert (len(service.billed), len(project.server.requests)) == (6, 3)


def test_a_submission_whose_reply_is_lost_is_found_and_not_repeated(project, service):
    service.faults["create"] = DROP

    assert project.run("--batch").code == 0
    assert len(service.billed) == 9


@pytest.mark.parametrize("status", ["expired", "cancelled"])
def test_a_partial_batch_leaves_only_its_own_papers_pending(project, service, status):
    service.ending = lambda lines: (status, lines[:-1], None) if len(lines) == 6 else ("completed", lines, None)

    assert project.run("--batch").json["papers"]["pending"] == 1
    assert project.cli("run").code == 0
    assert len(service.billed) == 9


def test_a_failed_batch_leaves_its_papers_pending_with_the_cause(project, service):
    service.ending = lambda lines: ("failed", [], "invalid_request") if len(lines) == 3 else ("completed", lines, None)

    assert project.run("--batch").json["papers"]["excluded"] == 3
    assert "failed: invalid_request" in project.table("papers")[0]["reason"]


def test_a_batch_over_the_accounts_queue_is_halved(project, service):
    service.ending = lambda lines: (
        ("failed", [], "token_limit_exceeded") if len(lines) > 2 else ("completed", lines, None)
    )

    ran = project.run("--batch", "--max-requests", 9)

    assert (ran.code, len(service.billed)) == (0, 9)


def test_batches_are_split_to_the_limits(project, service, monkeypatch):
    monkeypatch.setattr("sci_etl.llm.batch.MAX_BYTES", 4000)

    assert sci_etl.run(project=project.folder, model="m", base_url=project.server.url, batch=True).settled
    assert max(len(service.files[batch["input_file_id"]]) for batch in service.batches) <= 4000
    assert len(service.billed) == 9


def test_batch_answers_are_checked_repaired_adapted_and_withheld_like_live_ones(project, service):
    def answer(seen):
        if "temperature" in seen.body:
            return error(400, "temperature is not supported")
        if "trial 1." in seen.paper or ("trial 3." in seen.paper and not seen.is_repair):
            return "Hard to say."
        return {"reason": "Ask a.b@example.org.", "relevant": False} if "trial 5." in seen.paper else None

    project.server.answer = answer

    ran = project.run("--batch")

    assert list(project.statuses().values()) == ["included", "pending", "included", "excluded", "included", "excluded"]
    assert (ran.json["cache"]["invalidations"], ran.json["cache"]["withheld"]) == (3, 1)


def test_caps_hold_for_batches(project, service):
    assert project.run("--batch", "--max-requests", 4).code == 1
    assert len(service.billed) == 4


def test_a_model_with_no_batch_api_is_refused(project, service):
    ran = project.cli("run", "--model", "groq/x", "--batch")

    assert (ran.code, "does not offer" in ran.err) == (2, True)


def test_a_run_on_other_papers_or_another_variant_neither_loses_nor_takes_a_batchs_answers(project, service):
    service.faults["poll"] = HANG
    process = project.start(*project.run_arguments, "--batch")
    wait_until(lambda: not service.faults)
    process.kill()
    process.communicate()

    project.run("papers/p001.txt")
    project.run("--variant", "replication")
    assert len(project.server.take()) == 9

    assert project.run("--batch").code == 0
    assert len(service.billed) == 9
    assert not list(project.folder.glob(".sci-etl/batches*"))


def test_a_cost_cap_takes_more_rounds_and_holds(project, service):
    ran = project.run("--batch", "--max-cost", 0.06)

    assert (ran.code, len(service.billed)) == (0, 9)
    assert len(service.batches) > 2
    assert ran.json["usage"]["cost"] < 0.06
