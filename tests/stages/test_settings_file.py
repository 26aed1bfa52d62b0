from typing import Any

import pytest
from pydantic import BaseModel, ConfigDict, Field

from sci_etl.errors import UsageError
from sci_etl.settings_file import parse_settings


class Cache(BaseModel):
    model_config = ConfigDict(extra="forbid")
    enabled: bool = True
    ttl: float | None = Field(None, gt=0)
    location: str = ""


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid")
    model: str = ""
    base_url: str | None = None
    concurrency: int = Field(8, ge=1)
    cache: Cache = Cache()
    options: dict[str, Any] = {}


def parse(text, **options):
    return parse_settings(text, Config, "sci-etl.yaml", **options)


def error_of(text, **options):
    with pytest.raises(UsageError) as caught:
        parse(text, **options)
    return str(caught.value)


@pytest.mark.parametrize("word", ["NO", "off", "yes", "1.10", "007", "2024-01-01"])
def test_text_stays_as_typed(word):
    assert parse(f"model: {word}").model == word


def test_values_get_the_types_of_the_model():
    config = parse("concurrency: 4\ncache: {enabled: off, ttl: 1.5}\noptions: {seed: 1, Stop: '1', fast: true}")
    assert (config.concurrency, config.cache.enabled, config.cache.ttl) == (4, False, 1.5)
    assert config.options == {"seed": 1, "Stop": "1", "fast": True}


def test_keys_come_in_any_case():
    config = parse("\ufeffBase-URL: x\r\nCACHE:\r\n\xa0\xa0TTL: 5\r\n")
    assert (config.base_url, config.cache.ttl) == ("x", 5)


@pytest.mark.parametrize("text", ["", "# note", "---\n", "cache:\n  # ttl: 5\nconcurrency:\n", "model: null\n---\n"])
def test_nothing_counts_as_unset(text):
    assert parse(text).model_fields_set == set()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("model: a\ncache:\n\tttl: 5", 3, "tab"),
        ("model: a\nconcurrency: 2\nMODEL: b", 3, "second time"),
        ("model:a", 1, "no space after `model:`"),
        ("model:a\nconcurrency: 2", 1, "no space after `model:`"),
        ("concurrency: 2\nmodel:a\n", 2, "no space after `model:`"),
        ("cache:\n  ttl:5", 2, "no space after `ttl:`"),
        ("cache: {ttl:5}", 1, "no space after `ttl:`"),
        ("concurency: 2", 1, "Did you mean `concurrency`?"),
        ("cache:\n  enabled: true\n  tll: 5", 3, "Did you mean `ttl`?"),
        ("cache:\nttl: 5", 2, "belongs under `cache:`"),
        ("model: a\nconcurrency: many", 2, "`concurrency`: it must be a valid integer"),
        ("cache:\n  ttl: -1", 2, "`cache.ttl`: it must be greater than 0"),
        ("- model", 1, "key: value"),
        ("model: a\ncache: {ttl: 5\nconcurrency: 2\n", 2, "not valid YAML"),
        ("model: a\n---\nmodel: b", 3, "second YAML document"),
        ("model: a\nbase_url: \x00", 2, "control character"),
        ("model: *a", 1, "quotes"),
    ],
)
def test_a_mistake_names_its_line_and_cause(text, line, words):
    message = error_of(text)
    assert message.startswith(f"sci-etl.yaml, line {line}: ")
    assert words in message


def test_lines_count_from_the_start_of_the_file():
    assert "line 3:" in error_of("model: a\nmodl: b", first_line=2)


@pytest.mark.parametrize(
    "text", ["concurrency: URL", "base_url:URL", "URL", "URL: 1", "cache: URL", "base_url: [URL]", "model: 'URL"]
)
def test_no_message_repeats_a_url(text):
    assert "hunter2" not in error_of(text.replace("URL", "redis://user:hunter2@host/0"))


def test_an_alias_works_but_a_bomb_is_refused():
    assert parse("model: &m x\nbase_url: *m").base_url == "x"
    levels = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases" in error_of("options:\n  a0: &a0 x\n" + "\n".join(levels))


def test_endless_nesting_is_refused():
    assert "nest" in error_of("options: " + "[" * 100_000)
