"""Equal requests have one key, any difference that matters gives another, and keys never change."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl import CachedClient, MemoryBackend, Request, tool

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "number"}}, "required": ["a", "b"]}
REQUEST = Request("A paper, 5 µm thick.", "The criteria.", SCHEMA)
CLIENT = {"model": "m", "base_url": "https://example.org/v1", "temperature": 0.0}


@tool
def look_up(name: str) -> str:
    """Look a name up."""


def key(request=REQUEST, variant="", **client):
    return CachedClient(SimpleNamespace(**{**CLIENT, **client}), MemoryBackend(), variant=variant).key(request)


def test_keys_are_pinned():
    everything = replace(REQUEST, options={"seed": 1, "top_p": 0.5}, tools=[look_up], variant="vote 2", temperature=0.7)

    assert key() == "8fc5bb37bcf77bcd396e719ede20479d483e8cf252f5425e5496ee5297abd9c8"
    assert (
        key(everything, "b", weights="w", options={"max_tokens": 9})
        == "cb21614a223ed8a033291be6fdaa75cb8e98486514a94ee10b599f59d6e8fa76"
    )
    assert (
        key(Request("Hello"), base_url=None, temperature=None)
        == "3d956d9a002b6a63d593414087861db57e1cd32cd124778090a31ceccba131f6"
    )


def test_the_keys_of_the_stages_are_pinned(project):
    import sci_etl

    class Fixed:
        model = "fixed"

        async def complete(self, request):
            return sci_etl.Answer('{"reason": "", "relevant": true, "entities": []}')

    project.add_papers(1)
    sci_etl.run(project=project.folder, client=Fixed(), backend=(backend := MemoryBackend()))

    assert [key for key, _ in backend.scan()] == [
        "759dbf1d55d10257c324d9699d1d2d47761b7b913cf1091c740db805e821b6af",
        "3d0981aed6d9164c5bd17288045141214b4a24558dcd86f005707cb6856c8594",
    ]


def test_every_difference_that_matters_gives_another_key():
    requests = [
        {"prompt": "Another."},
        {"system": "Other criteria."},
        {"schema": {**SCHEMA, "required": ["a"]}},
        {"schema": None},
        {"schema": None, "json": True},
        {"probability": True},
        {"temperature": 0.1},
        {"options": {"max_tokens": 5}},
        {"options": {"max_tokens": 6}},
        {"tools": [look_up]},
        {"variant": "v"},
    ]
    clients = [
        {"model": "n"},
        {"base_url": "https://example.org/v2"},
        {"temperature": None},
        {"weights": "w"},
        {"variant": "v"},
    ]
    keys = [key(), *(key(replace(REQUEST, **change)) for change in requests), *(key(**change) for change in clients)]

    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    ("request_change", "client_change"),
    [
        (
            {
                "schema": {
                    "required": ["b", "a"],
                    "properties": dict(reversed(SCHEMA["properties"].items())),
                    "type": "object",
                }
            },
            {},
        ),
        ({"stage": "extraction", "paper": "a.pdf", "check": int, "splittable": True, "output_limit": 5}, {}),
        ({"temperature": 0}, {"temperature": 1}),
        ({}, {"base_url": "https://user:secret@example.org/v1/?api-key=secret", "timeout": 5, "api_key": "other"}),
    ],
)
def test_what_cannot_change_the_answer_is_not_in_the_key(request_change, client_change):
    assert key(replace(REQUEST, **request_change), **client_change) == key()


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(), max_size=20), st.integers(0, 20), st.integers(0, 20))
def test_moving_text_between_the_two_prompts_changes_the_key(text, one, other):
    first, second = (Request(text[cut:], text[:cut]) for cut in (one, other))

    assert (key(first) == key(second)) == (first == second)


@settings(derandomize=True, deadline=None, database=None)
@given(*[st.dictionaries(st.sampled_from("abc"), st.integers(0, 2) | st.text("01", max_size=1))] * 2)
def test_options_share_a_key_exactly_when_they_are_equal(one, other):
    assert (key(replace(REQUEST, options=one)) == key(options=other)) == (one == other)
