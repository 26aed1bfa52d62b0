import asyncio

import pytest

from sci_etl.llm.errors import NotAskedError, RejectedError, TooLongError, UnansweredError
from sci_etl.papers.paper import Paper
from sci_etl.stages.prompts import Prompt
from sci_etl.stages.screening import Screen

PAPER = Paper("folder/secret-name.pdf", "A title", "An abstract.", "A title\nAn abstract.\nThe body.")
LONG = Paper("long", text="\n".join(f"Sentence {n} is about something or other." for n in range(40)))
YES, NO = {"reason": "Fits.", "relevant": True}, {"reason": "Off topic.", "relevant": False}


def judge(client, paper=PAPER, matter="", **options):
    return asyncio.run(Screen(Prompt.parse(f"---\n{matter}\n---\nSolar cells."), client, **options).judge(paper))


def test_relevance_sends_the_criteria_first_and_only_title_and_abstract(client_of):
    client = client_of(NO)
    verdict = judge(client)
    (request,) = client.requests
    assert (verdict.relevant, verdict.reason) == (False, "Off topic.")
    assert request.prompt == "Title: A title\nAbstract: An abstract."
    assert all(words in request.system for words in ("Solar cells.", "JSON", "unsure"))
    assert list(request.schema["properties"]) == ["reason", "relevant"]
    assert (request.stage, request.paper) == ("relevance", PAPER.id)


def test_without_an_abstract_the_opening_is_screened(client_of):
    client = client_of(YES)
    judge(client, Paper(title="T", text="word " * 1000))
    assert client.requests[0].prompt == "word " * 400


def test_a_title_alone_is_screened_and_the_reason_says_so(client_of):
    assert "title alone" in judge(client_of(NO), Paper(title="T", text="T", read="title")).reason


def test_an_empty_paper_or_an_unclear_answer_is_no_verdict(client_of):
    with pytest.raises(UnansweredError):
        judge(client_of(NO), Paper())
    with pytest.raises(RejectedError):
        judge(client_of("Perhaps."))


def test_examples_go_in_the_system_message(client_of):
    client = client_of(YES)
    judge(client, matter="examples: [{text: A mouse study., relevant: no, reason: Mice.}]")
    assert 'A mouse study.\nAnswer:\n{"reason":"Mice.","relevant":false}' in client.requests[0].system


@pytest.mark.parametrize("small_model", [False, True])
def test_more_votes_keep_the_earlier_requests_and_really_differ(client_of, small_model):
    clients = {votes: client_of({**YES, "probability": 0.5}) for votes in (1, 3, 7)}
    for votes, client in clients.items():
        judge(client, matter=f"votes: {votes}\ntemperature: 0", small_model=small_model)
    requests = clients[7].requests
    assert (requests[:1], requests[:3]) == (clients[1].requests, clients[3].requests)
    assert len({request.system for request in requests}) == len({request.variant for request in requests}) == 7
    assert all(request.temperature > 0 and not request.options for request in requests[1:])


def test_one_vote_includes_and_disagreement_is_flagged(client_of):
    verdict = judge(client_of(lambda request: YES if request.variant == "vote-3" else NO), matter="votes: 3")
    assert (verdict.relevant, verdict.reason, verdict.flags) == (True, "Fits.", ["votes disagree: 1 of 3 include"])
    assert not judge(client_of(NO), matter="votes: 3").flags


def test_every_vote_is_asked_when_one_fails(client_of):
    client = client_of(lambda request: "Hm." if request.variant == "vote-2" else NO)
    with pytest.raises(RejectedError, match=r"^vote 2 of 3: "):
        judge(client, matter="votes: 3")
    assert len(client.requests) == 3


def test_the_small_models_threshold_is_applied_outside_the_request(client_of):
    client = client_of({"probability": 0.05})
    low, high = (judge(client, matter=f"threshold: {threshold}", small_model=True) for threshold in (0.05, 0.1))
    assert (low.relevant, high.relevant) == (True, False)
    assert "0.05" in high.reason
    assert client.requests[0] == client.requests[1]
    assert client.requests[0].probability


def test_eligibility_stops_at_the_first_yes(client_of):
    client = client_of(lambda request: YES if "Sentence 15 " in request.prompt else NO)
    verdict = judge(client, LONG, stage="eligibility", chunk_chars=450)
    assert (verdict.relevant, verdict.reason, len(verdict.answers)) == (True, "Fits.", 2)


def test_eligibility_excludes_only_after_all_the_text(client_of):
    def reply(request):
        if len(request.prompt) > 300:
            raise TooLongError("Too long.")
        return NO

    client = client_of(reply)
    assert not judge(client, LONG, stage="eligibility").relevant
    assert "\n".join(request.prompt for request in client.requests if len(request.prompt) <= 300) == LONG.text


def test_an_unanswered_part_is_not_a_no(client_of):
    def reply(request):
        if "Sentence 15 " in request.prompt:
            raise NotAskedError("Offline.")
        return NO

    with pytest.raises(NotAskedError, match=r"^part 2 of 4: Offline"):
        judge(client_of(reply), LONG, stage="eligibility", chunk_chars=450)


def test_a_huge_abstract_is_split_rather_than_cut(client_of):
    def reply(request):
        if len(request.prompt) > 5000:
            raise TooLongError("Too long.")
        return YES if "solar" in request.prompt else NO

    assert judge(client_of(reply), Paper(title="T", abstract="Some words. " * 1500 + "solar")).relevant
