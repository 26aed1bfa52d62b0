"""Forecasts and caps."""

import pytest
from scripted import completion

PRICES = "prices:\n  test-model: {input: 10, output: 30}\n"


@pytest.fixture
def priced(project):
    project.add_papers(20)
    project.write("sci-etl.yaml", PRICES)
    return project


def test_a_dry_run_gives_the_range_and_touches_nothing(priced):
    ran = priced.run("--dry-run")

    least, most = ran.json["usage"], ran.json["usage_max"]
    assert (ran.code, ran.json["cache"]["miss_reasons"]) == (0, {"new paper": 20})
    assert (least["requests"], most["requests"]) == (20, 40)
    assert "20 to 40" in ran.err
    assert priced.server.requests == []
    assert not (priced.folder / "results").exists()
    assert priced.stats()["total_lookups"] == 0
    real = priced.run().json["usage"]
    assert least["cost"] < real["cost"] < most["cost"]


def test_a_dry_run_is_exact_where_the_verdicts_are_known(priced):
    priced.run("--screen-only")
    before = priced.stats()

    forecast = priced.run("--dry-run").json

    assert (forecast["cache"]["hits"], forecast["usage"]["requests"], forecast["usage_max"]["requests"]) == (20, 10, 10)
    assert priced.stats() == before


def test_a_dry_run_of_a_hosted_model_needs_no_key_and_halves_for_a_batch(priced):
    live, batch = (
        priced.cli("run", "--model", "openai/gpt-6-luna", "--dry-run", "--json", *more).json["usage"]["cost"]
        for more in ([], ["--batch"])
    )

    assert batch == pytest.approx(live / 2, rel=1e-3)
    assert live > 0


def test_max_requests_counts_those_in_flight_and_repairs_and_the_next_run_goes_on(priced):
    priced.server.delay = 0.05
    priced.server.answer = lambda seen: (
        "?" if "trial 0." in seen.paper and not (seen.is_repair or seen.is_extraction) else None
    )

    ran = priced.run("--max-requests", 25)

    assert (ran.code, len(priced.server.take())) == (1, 25)
    assert "Stopped at --max-requests 25" in ran.err
    assert priced.cli("run").code == 0
    assert len(priced.server.requests) <= 7


@pytest.mark.parametrize("cap", [0.03, 0.5])
def test_max_cost_holds_against_a_model_that_uses_every_token_it_is_allowed(priced, cap):
    billed = []

    def verbose(seen):
        usage = {"prompt_tokens": len(seen.system + seen.paper), "completion_tokens": seen.body["max_tokens"]}
        billed.append((usage["prompt_tokens"] * 10 + usage["completion_tokens"] * 30) / 1e6)
        return completion('{"reason": "", "relevant": false}', usage=usage)

    priced.server.answer = verbose

    ran = priced.run("--max-cost", cap)

    assert (ran.code, ran.json["usage"]["cost"]) == (1, pytest.approx(sum(billed)))
    assert cap / 2 < sum(billed) <= cap


def test_a_cap_that_is_not_reached_changes_no_key(priced):
    assert priced.run("--max-cost", 0.3).code == 0
    assert priced.run().json["cache"]["misses"] == 0


def test_an_answer_cut_short_by_the_cap_is_neither_stored_nor_split(priced):
    priced.server.answer = lambda seen: completion(
        "{", "length", {"prompt_tokens": 100, "completion_tokens": seen.body["max_tokens"]}
    )

    ran = priced.run("--max-cost", 0.03)

    assert (ran.json["cache"]["entries"], ran.json["cache"]["invalidations"], ran.json["papers"]["pending"]) == (
        0,
        0,
        20,
    )


def test_the_high_end_of_a_dry_run_takes_the_second_screen_through_every_chunk(project):
    project.add_papers(1, filler=100)
    project.write("sci-etl.yaml", "chunk_chars: 2500")
    project.write("prompts/eligibility.md", "SECOND")
    project.server.answer = lambda seen: {"relevant": "Sample 99 " in seen.paper} if "SECOND" in seen.system else None

    assert project.run("--dry-run").json["usage_max"]["requests"] == project.run().json["usage"]["requests"] == 7


def test_the_cost_is_not_known_if_one_stages_price_is_not(priced):
    priced.write("sci-etl.yaml", f"{PRICES}model: test-model\nbase_url: {priced.server.url}")
    priced.write("prompts/relevance.md", "---\nmodel: unpriced\n---\nPhotovoltaics.")

    assert priced.cli("run", "--json").json["usage"]["cost"] is None
