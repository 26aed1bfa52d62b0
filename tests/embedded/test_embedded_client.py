"""The client on real llama.cpp, with a toy model that repeats the last token of its prompt."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from sci_etl.llm.client import Request
from sci_etl.llm.embedded.client import EmbeddedClient
from sci_etl.llm.errors import CutOffError, EndpointError, RejectedError, TooLongError

YES = Request("Yes", probability=True)


@pytest.fixture(scope="module")
def client(parrot):
    client = EmbeddedClient(parrot)
    yield client
    asyncio.run(client.aclose())


def ask(client, request):
    return asyncio.run(client.complete(request))


def workers():
    return {child for child in psutil.Process().children() if "sci_etl.llm.embedded.worker" in child.cmdline()}


def test_requests_sent_together_each_get_their_own_probability(client):
    async def ask_all():
        return await asyncio.gather(*(client.complete(Request(word, probability=True)) for word in ["Yes", "No"] * 3))

    answers = asyncio.run(ask_all())
    assert [json.loads(answer.text) for answer in answers] == [{"probability": 1}, {"probability": 0}] * 3
    assert all(answer.usage.requests == 1 and answer.usage.input_tokens for answer in answers)


def test_an_answer_that_is_neither_yes_nor_no_is_not_a_verdict(client):
    with pytest.raises(RejectedError, match="Yes or No"):
        ask(client, Request("Perhaps", probability=True))


def test_an_answer_fits_its_schema_and_has_no_white_space(client):
    schema = {"type": "object", "properties": {"a": {"enum": ["é"]}}, "required": ["a"], "additionalProperties": False}
    assert ask(client, Request("Spaces, please: ", schema=schema)).text == '{"a":"é"}'


def test_an_answer_that_reaches_the_token_limit_is_cut_off(client):
    with pytest.raises(CutOffError) as raised:
        ask(client, Request("a", options={"max_tokens": 5}))
    assert raised.value.usage.output_tokens == 5


def test_a_prompt_past_the_context_is_too_long_and_the_next_is_answered(client):
    with pytest.raises(TooLongError, match="context"):
        ask(client, Request("a" * 100_000))
    assert ask(client, YES).text == '{"probability": 1.0}'


def test_followups_come_after_the_prompt(client):
    followups = [{"role": "assistant", "content": "Yes"}, {"role": "user", "content": "No"}]
    assert ask(client, Request("Yes", probability=True, followups=followups)).text == '{"probability": 0.0}'


def test_a_control_token_in_a_paper_is_read_as_text(client):
    plain = ask(client, YES).usage.input_tokens
    assert ask(client, Request("<|end|>Yes", probability=True)).usage.input_tokens >= plain + len("<|end|>")


def test_cancelling_stops_the_worker_and_spares_the_other_requests(parrot, capfd):
    async def cancel_one():
        client, before = EmbeddedClient(parrot), workers()
        await client.complete(YES)
        (worker,) = workers() - before
        endless = asyncio.create_task(client.complete(Request("a", options={"max_tokens": 8000})))
        waiting = asyncio.create_task(client.complete(YES))
        await asyncio.sleep(0.01)
        endless.cancel()
        answer = await waiting
        await client.aclose()
        return worker.is_running(), answer.text, workers() - before

    assert asyncio.run(cancel_one()) == (False, '{"probability": 1.0}', set())
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_the_system_kills_is_explained(parrot):
    client, before = EmbeddedClient(parrot), workers()
    ask(client, YES)
    (workers() - before).pop().kill()
    with pytest.raises(EndpointError, match=r"out of memory.*--model"):
        ask(client, YES)


@pytest.mark.parametrize("kept", [0, 5000])
def test_a_damaged_file_is_named(parrot, tmp_path, kept):
    damaged = tmp_path / "damaged.gguf"
    damaged.write_bytes(parrot.read_bytes()[:kept])
    with pytest.raises(EndpointError, match=r"damaged\.gguf could not be loaded.*--model"):
        ask(EmbeddedClient(damaged), YES)


def test_a_missing_system_library_is_named(parrot, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(EndpointError, match="apt install libgomp1"):
        ask(EmbeddedClient(parrot), YES)


def test_a_file_is_named_by_its_content_alone(parrot, tmp_path, models):
    copy = shutil.copy(parrot, tmp_path / "copy.gguf")
    name = EmbeddedClient(parrot).model
    assert name.startswith("embedded")
    assert EmbeddedClient(copy).model == name != EmbeddedClient().model

    changed = tmp_path / "changed.gguf"
    changed.write_bytes(parrot.read_bytes()[::-1])
    shutil.copystat(copy, changed)
    changed.replace(copy)
    assert EmbeddedClient(copy).model != name


def test_a_damaged_memory_of_a_digest_is_not_believed(parrot, models):
    name = EmbeddedClient(parrot).model
    (memo,) = (models / "digests").iterdir()
    memo.write_text("abc")
    assert EmbeddedClient(parrot).model == name


def test_a_missing_file_is_named(tmp_path, models):
    with pytest.raises(EndpointError, match=r"absent\.gguf can't be read"):
        _ = EmbeddedClient(tmp_path / "absent.gguf").model


def test_a_client_that_is_never_asked_loads_nothing():
    script = (
        "import sys; from sci_etl.llm.embedded.client import EmbeddedClient; EmbeddedClient().model;"
        "print(*{'xllamacpp', 'numpy', 'huggingface_hub', 'gguf', 'psutil'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
