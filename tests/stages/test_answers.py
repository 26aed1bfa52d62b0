import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl.llm.errors import RejectedError
from sci_etl.stages.answers import read_entities, read_probability, read_verdict

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)
WRAPPINGS = [
    "@",
    "```json\n@\n```",
    'Here it is [1], in the form {key: value}:\n@\nI hope that "this" helps.',
    '<think>Is it {"relevant": true, "entities": [</think>\n@',
    "<think>\nHm.\n</think>\n```\n@\n```",
    "Hm.</think>@",
    "@\n@",
]
words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)
entities = st.lists(st.dictionaries(words, words | st.integers(-99, 99) | st.none(), max_size=3), max_size=3)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(("said", "verdict"), [(False, False), ("false", False), ("No", False), ("yes.", True)])
def test_a_wrapped_verdict_is_accepted(wrapping, said, verdict):
    assert read_verdict(wrapping.replace("@", json.dumps({"reason": "Why.", "relevant": said}))) == (verdict, "Why.")


@pytest.mark.parametrize("text", ['{"Relevant": "TRUE"}', '[{"relevant": true}]', "Yes."])
def test_a_verdict_without_a_reason_says_so(text):
    assert read_verdict(text) == (True, "The model gave no reason.")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I can't help with SECRET.",
        "No SECRET access, sorry.",
        '{"reason": "SECRET"}',
        '{"relevant": null}',
        '{"relevant": "SECRET"}',
        '{"relevant": 0.4}',
        '{"relevant": NaN}',
        '{"relevant": [true]}',
        '{"relevant": true, "reason": "SECRET',
        '{"relevant": true} {"relevant": false}',
        '{"relevant": true, "relevant": false}',
        '{"example": {"relevant": true}}',
        '<think>{"relevant": true}',
        '{"a":' * 100_000,
    ],
    ids=lambda text: text[:40],
)
def test_an_unclear_verdict_is_rejected_without_being_quoted(text):
    with pytest.raises(RejectedError) as caught:
        read_verdict(text)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        " ",
        "{}",
        "There are none [].",
        '{"entities": null}',
        '{"entities": {"a": 1}}',
        '{"entities": [{"a": 1}, "b"]}',
        '{"entities": [{"a": 1}, {"a": 2',
        '[{"a": 1}, {"a": 2',
        '["b", {"a": 1}',
        '{"entities": []} {"entities": [{"a": 1}]}',
        '{"entities": []} or rather {"entities": [{"a": 1}',
        '{entities: [{"a": 1}], more: [{"a"',
        '{"entities": [{"a": ' + "[" * 900 + "]" * 900 + "}]}",
    ],
    ids=lambda text: text[:50],
)
def test_a_missing_or_broken_entity_list_is_rejected(text):
    with pytest.raises(RejectedError):
        read_entities(text)


@pytest.mark.parametrize(("text", "found"), [('{"entities": []}', []), ("[]", []), ('[{"a": 1}]', [{"a": 1}])])
def test_an_empty_or_bare_list_is_accepted(text, found):
    assert read_entities(text) == found


def test_lone_surrogates_and_nul_are_dropped():
    text = r'{"entities": [{"a": "x\ud800y\u0000z \ud83d\ude00 \\ud800"}, {"a": "RAW"}]}'.replace("RAW", "p\udc00q")
    assert read_entities(text) == [{"a": "xyz 😀 \\ud800"}, {"a": "pq"}]


def test_a_think_tag_inside_a_value_is_text():
    assert read_entities('```json\n{"entities": [{"a": "</think>"}]}\n```') == [{"a": "</think>"}]


@pytest.mark.parametrize("value", ["NaN", "1.5", "true", '"0.5"', "null"])
def test_a_probability_must_be_one(value):
    with pytest.raises(RejectedError):
        read_probability(f'{{"probability": {value}}}')


@seeded
@given(entities, st.sampled_from(WRAPPINGS), st.booleans())
def test_any_entities_survive_any_wrapping(found, wrapping, escapes):
    assert read_entities(wrapping.replace("@", json.dumps({"entities": found}, ensure_ascii=escapes))) == found


@seeded
@given(entities)
def test_no_beginning_of_an_answer_is_accepted(found):
    text = json.dumps({"entities": found})
    for end in range(len(text)):
        with pytest.raises(RejectedError):
            read_entities(text[:end])
