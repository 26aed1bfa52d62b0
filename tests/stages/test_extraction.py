import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl.llm.client import Answer
from sci_etl.llm.errors import CutOffError, EndpointError, NotAskedError, RejectedError, TooLongError, UnansweredError
from sci_etl.papers.paper import Layout, Paper
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.prompts import Prompt

NONE = {"entities": []}
LONG = Paper("long", text="\n".join(f"Sentence {n} is about something or other." for n in range(30)))


def run(client, paper=LONG, matter="", **options):
    return asyncio.run(Extractor(Prompt.parse(f"---\n{matter}\n---\nExtract."), client, **options).extract(paper))


def unnumbered(request):
    return re.sub(r"(?m)^\[\d+\] ", "", request.prompt)


def test_the_user_message_is_the_numbered_paper_alone(client_of):
    client = client_of(NONE)
    run(client, Paper("name.pdf", text="Title\nOne.\nTwo."))
    (request,) = client.requests
    assert request.prompt == "[1] Title\n[2] One.\n[3] Two."
    assert (request.schema, request.json, request.stage, request.paper) == (None, True, "extraction", "name.pdf")
    assert "JSON" in request.system


def test_the_schema_is_strict_sorted_and_without_limits(client_of):
    client = client_of(NONE)
    run(client, matter="fields: {z: {type: number, min: 0, required: true}, c: [x, y], a: {unit: V}, b: boolean}")
    item = client.requests[0].schema["properties"]["entities"]["items"]
    assert item == {
        "type": "object",
        "properties": {
            "a": {"type": ["string", "null"]},
            "b": {"type": ["boolean", "null"]},
            "c": {"anyOf": [{"type": "string", "enum": ["x", "y"]}, {"type": "null"}]},
            "z": {"type": "number"},
            "evidence": {"type": "array", "items": {"type": "integer"}},
        },
        "required": ["a", "b", "c", "z", "evidence"],
        "additionalProperties": False,
    }


def test_examples_are_shown_as_the_model_should_answer(client_of):
    client = client_of(NONE)
    example = '{text: "Intro.\\nCell 007 gave 5 mV.", entities: [{v: 5 mV, name: 007}]}'
    run(client, matter=f"fields: {{name: text, v: {{unit: V}}, n: integer}}\nexamples: [{example}]")
    shown = '[2] Cell 007 gave 5 mV.\nAnswer:\n{"entities":[{"n":null,"name":"007","v":"5 mV","evidence":[2]}]}'
    assert shown in client.requests[0].system


def test_a_prompts_chunk_size_beats_the_argument(client_of):
    client = client_of(NONE)
    assert [len(run(client, matter=matter, chunk_chars=700).answers) for matter in ("", "chunk_chars: 420")] == [2, 3]
    assert all(request.prompt.startswith("[1] ") for request in client.requests)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text("ab .é", max_size=12), st.integers(1, 90)), min_size=1, max_size=12),
    st.integers(200, 900),
    st.integers(400, 900),
)
def test_no_text_is_lost_in_chunks_or_splits(client_of, runs, chunk_chars, context):
    text = "\n".join(words * times for words, times in runs)
    read = []

    def reply(request):
        assert len(unnumbered(request)) <= chunk_chars
        if len(request.prompt) > context:
            raise TooLongError("Too long.")
        read.append(unnumbered(request))
        return NONE

    run(client_of(reply), Paper(text=text), chunk_chars=chunk_chars)
    assert "".join("".join(read).split()) == "".join(text.split())


def test_a_tables_head_goes_into_every_chunk_and_quote(client_of):
    rows = [f"Sample{n}x | {n}.5" for n in range(100)]
    lines = ["Results", "Table 1. Cells.", "Name | Gain", *rows, "After the table."]
    paper = Paper(text="\n".join(lines), layout=Layout([(0, 3), (60, 4)], [0], [(1, 3, 103)]))

    def reply(request):
        if len(request.prompt) > 600:
            raise CutOffError("Cut off.")
        found = re.findall(r"\[(\d+)\] (Sample\w+) \| (\S+)", request.prompt)
        assert not found or re.search(r"\] Table 1. Cells.\n\[\d\] Name \| Gain\n", request.prompt)
        return {"entities": [{"name": name, "gain": gain, "evidence": [int(n)]} for n, name, gain in found]}

    found = run(client_of(reply), paper, "fields: {name: text, gain: number}", chunk_chars=800)
    assert [row.quote for row in found.rows] == [f"Table 1. Cells.\nName | Gain\n{row}" for row in rows]
    assert [(row.page, row.section) for row in found.rows[56:58]] == [(3, "Results"), (4, "Results")]


def test_splitting_ends_at_a_floor_after_few_requests(client_of):
    def reply(request):
        raise TooLongError("Too long.")

    client = client_of(reply)
    with pytest.raises(UnansweredError, match="200 characters") as caught:
        run(client, Paper(text="word " * 9000))
    assert not isinstance(caught.value, TooLongError)
    assert [request.splittable for request in client.requests] == [True] * 8 + [False]


@pytest.mark.parametrize("kind", [RejectedError, NotAskedError])
def test_all_parts_are_asked_and_the_failure_names_its_own(client_of, kind):
    def reply(request):
        if "Sentence 15 " in request.prompt:
            raise kind("It failed.")
        return NONE

    client = client_of(reply)
    with pytest.raises(kind, match=r"^part 2 of 3: It failed"):
        run(client, chunk_chars=420)
    assert len(client.requests) == 3


def test_an_endpoint_error_passes_untouched_and_stops_the_asking(client_of):
    error = EndpointError("Wrong key.")

    def reply(request):
        raise error

    client = client_of(reply)
    with pytest.raises(EndpointError) as caught:
        run(client, chunk_chars=200)
    assert (caught.value, len(client.requests)) == (error, 1)


def test_parts_are_asked_together_but_bounded_and_rows_keep_their_order():
    class Slow:
        model = "slow"
        in_flight = most = 0

        async def complete(self, request):
            name = re.search(r"Name\d+", request.prompt)[0]
            self.in_flight += 1
            self.most = max(self.most, self.in_flight)
            for _ in range(50 - int(name[4:])):
                await asyncio.sleep(0)
            self.in_flight -= 1
            return Answer(f'{{"entities": [{{"name": "{name}"}}]}}', from_cache=True, key=name)

    client = Slow()
    found = run(client, Paper(text="\n".join(f"Name{n} " + "x" * 150 for n in range(40))), chunk_chars=200)
    assert [(row.key, row.from_cache) for row in found.rows] == [(f"Name{n}", True) for n in range(40)]
    assert client.most == 16


@pytest.mark.parametrize(("fields", "is_numbered"), [("{a: text}", False), ("{a: bool}", True)])
def test_the_small_model_cites_only_if_it_must(client_of, fields, is_numbered):
    client = client_of(NONE)
    run(client, Paper(text="One."), f"fields: {fields}", small_model=True)
    (request,) = client.requests
    assert ("[1] One." in request.prompt, "evidence" in str(request.schema)) == (is_numbered, is_numbered)


NAMES = """fields:
  species: {type: text, required: true, description: In English}
  role: {type: [predator, prey], required: true}
examples:
  - {text: Owls take voles., entities: [{species: voles, role: prey}, {species: Owls, role: predator}]}"""


def test_the_small_model_lists_names_under_their_kinds(client_of):
    client = client_of({"predator": ["lynx"], "prey": ["hares", "voles"]})
    found = run(client, Paper(text="We counted hares.\nA lynx took six."), NAMES, small_model=True)
    assert [(row.values, row.quote) for row in found.rows] == [
        ({"species": "lynx", "role": "predator"}, "A lynx took six."),
        ({"species": "hares", "role": "prey"}, "We counted hares."),
    ]
    assert [row.problem for row in found.unverified] == ["species: voles is not in the paper"]
    (request,) = client.requests
    assert '{"predator":["Owls"],"prey":["voles"]}' in request.system
    assert "In English" in request.system
    assert request.schema["required"] == ["predator", "prey"]


@pytest.mark.parametrize("answer", [NONE, {"predator": ["lynx"]}, {"predator": "lynx", "prey": []}, "lynx"])
def test_lists_that_leave_out_a_kind_are_rejected(client_of, answer):
    with pytest.raises(RejectedError, match="a list of texts under each of predator, prey"):
        run(client_of(answer), Paper(text="A lynx."), NAMES, small_model=True)


def test_other_models_give_names_as_rows(client_of):
    client = client_of({"entities": [{"species": "lynx", "role": "predator", "evidence": [1]}]})
    assert len(run(client, Paper(text="A lynx."), NAMES).rows) == 1
